//! What a kernel takes: by its code, and by what its descriptor, its metadata and the compiler's comments state.

use indexmap::IndexMap;

use crate::program::{Attributes, Budget, Function, Usage};
use crate::regalloc::{self, Spills};
use crate::target::{Target, Traits};
use crate::yaml::quoted_symbol;

/// The registers of one function, and the waves that they allow.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Resources {
    /// The registers that its code, or its callees', names.
    pub usage: Usage,
    pub spills: Spills,
    /// Waves per SIMD, without what a launch adds.
    pub occupancy: u32,
    /// Whether the occupancy is the one that the compiler printed.
    pub stated: bool,
}

/// Models `SIProgramInfo` (SIProgramInfo.h), as far as assembly shows it.
#[derive(Clone, Debug, Default)]
pub struct StatedResources {
    pub is_kernel: bool,
    pub spilled_registers: u32,
    lds_bytes: u32,
    /// Accumulators included, and padded where the kernel asks for few waves.
    vector_registers: u32,
    occupancy: Option<u32>,
    max_group_size: Option<u32>,
    wave_size: Option<u32>,
    is_cu_mode: bool,
}

impl StatedResources {
    /// Takes a directive of the kernel descriptor, a key of the metadata, or a comment's heading.
    pub fn record(&mut self, key: &str, value: u32) {
        match key {
            ".amdhsa_group_segment_fixed_size" | ".group_segment_fixed_size" | "LDSByteSize" => {
                self.lds_bytes = self.lds_bytes.max(value);
            }
            ".amdhsa_next_free_vgpr" | ".vgpr_count" => self.vector_registers = self.vector_registers.max(value),
            ".amdhsa_wavefront_size32" => self.wave_size = Some(if value == 0 { 64 } else { 32 }),
            ".wavefront_size" => self.wave_size = Some(value),
            ".amdhsa_workgroup_processor_mode" | ".workgroup_processor_mode" => self.is_cu_mode = value == 0,
            ".max_flat_workgroup_size" => self.max_group_size = Some(value),
            ".vgpr_spill_count" => self.spilled_registers = value,
            "Occupancy" => self.occupancy = Some(value),
            _ => {}
        }
    }

    /// Whether occupancy would be wrong without this directive of the descriptor.
    pub fn depends_on(&self, key: &str) -> bool {
        self.occupancy.is_none() && [".amdhsa_group_segment_fixed_size", ".amdhsa_next_free_vgpr"].contains(&key)
    }

    /// `features` are those that the target id gives the whole file.
    pub fn attributes(&self, target: &Target, features: &[String]) -> Attributes {
        let mut attributes =
            Attributes { is_kernel: self.is_kernel, lds_bytes: self.lds_bytes, ..Attributes::default() };
        if let Some(size) = self.max_group_size {
            attributes.named.insert(target.occupancy.attributes.group_size.clone(), format!("1,{size}"));
        }
        let mut features = features.to_vec();
        features.extend(self.wave_size.map(|size| format!("+wavefrontsize{size}")));
        features.extend(self.is_cu_mode.then(|| "+cumode".to_owned()));
        if !features.is_empty() {
            attributes.named.insert("target-features".to_owned(), features.join(","));
        }
        attributes
    }

    pub fn resources(&self, target: &Target, function: &Function) -> Resources {
        let mut usage = regalloc::usage(target, function);
        // What its callees take is stated, but is not in its code.
        if function.instructions.values().any(|instruction| instruction.is(Traits::CALL)) {
            usage.vector = usage.vector.max(self.vector_registers.saturating_sub(usage.accumulator));
        }
        let budget = Budget::new(target, &function.attributes);
        let computed = budget.final_occupancy(usage).min(budget.vector_waves(self.vector_registers));
        let stated = self.occupancy.filter(|waves| (1..=target.occupancy.max_waves).contains(waves));
        Resources {
            usage,
            spills: regalloc::spills(function),
            occupancy: stated.unwrap_or(computed),
            stated: stated.is_some(),
        }
    }
}

/// Reads the list `amdhsa.kernels`, as a compiler or `llvm-readelf --notes` prints it.
///
/// It goes by lines, since hand-written metadata is often YAML that only LLVM's lenient parser takes.
pub fn read_metadata(text: &str, stated: &mut IndexMap<String, StatedResources>) {
    let mut kernels: Vec<Vec<(&str, &str)>> = Vec::new();
    let mut in_list = false;
    let mut item_indent = None;
    for line in text.lines() {
        let entry = line.trim_start();
        if entry.starts_with("amdhsa.") || entry.starts_with("...") || entry.starts_with(".end_amdgpu_metadata") {
            in_list = entry.starts_with("amdhsa.kernels:");
            item_indent = None;
        } else if in_list {
            let indent = line.len() - entry.len();
            if entry.starts_with('-') && *item_indent.get_or_insert(indent) == indent {
                kernels.push(Vec::new());
            }
            if let Some((kernel, (key, value))) = kernels.last_mut().zip(entry.split_once(':')) {
                kernel.push((key.trim_start_matches(['-', ' ']), value.trim()));
            }
        }
    }
    for entries in kernels {
        // `.name` is also a key of each argument.
        let Some(&(_, symbol)) = entries.iter().find(|&&(key, _)| key == ".symbol") else { continue };
        let symbol = quoted_symbol(symbol).unwrap_or_else(|| symbol.to_owned());
        let kernel = stated.entry(symbol.trim_end_matches(".kd").to_owned()).or_default();
        kernel.is_kernel = true;
        for (key, value) in entries {
            if let Ok(value) = value.trim_matches(['\'', '"']).parse() {
                kernel.record(key, value);
            }
        }
    }
}
