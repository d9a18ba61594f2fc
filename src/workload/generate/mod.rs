//! Generators. Each writes the statements that a user could have written by hand.

mod attention;
mod code;
mod gemm;
mod random;

use serde_json::{Map, Value};

pub use self::attention::Attention;
use self::code::{GeneratedFunction, ParameterResult};
pub use self::gemm::Gemm;
pub use self::random::Random;
use crate::yaml::Fault;

#[derive(Clone, Debug)]
pub enum Generator {
    Gemm(Gemm),
    Attention(Attention),
    Random(Random),
}

impl Generator {
    /// Its key in a function's entry.
    pub fn key(&self) -> &'static str {
        match self {
            Self::Gemm(_) => "gemm",
            Self::Attention(_) => "attention",
            Self::Random(_) => "random",
        }
    }

    /// The parameters of the generator with this key, at their defaults.
    pub(super) fn defaults(key: &str) -> Option<Map<String, Value>> {
        let defaults = match key {
            "gemm" => serde_json::to_value(Gemm::default()),
            "attention" => serde_json::to_value(Attention::default()),
            "random" => serde_json::to_value(Random::default()),
            _ => return None,
        };
        defaults.expect("parameters are plain data").as_object().cloned()
    }

    pub(super) fn expand(&self, name: &str) -> ParameterResult<GeneratedFunction> {
        let mut code = GeneratedFunction { name: name.to_owned(), ..GeneratedFunction::default() };
        let written = match self {
            Self::Gemm(gemm) => gemm.write(&mut code),
            Self::Attention(attention) => attention.write(&mut code),
            Self::Random(random) => random.write(&mut code),
        };
        written.map_err(|fault| Fault { path: [vec![self.key().to_owned()], fault.path].concat(), ..fault })?;
        Ok(code)
    }
}
