//! Applies the directives of a small function, and shows what came of them.

use cranelift_entity::EntityRef;

use super::{IGroupLpMutation, IglpRecord, SchedulingPhase, Solver, Strategy};
use crate::dag::{self, Dag, NodeId, Reachability};
use crate::profile::Profile;
use crate::program::{BlockId, Function, InstId};
use crate::reuse::{Phase, Policy, Site, Store};
use crate::target::Target;

pub struct IglpCase {
    pub target: Target,
    pub profile: Profile,
    pub function: Function,
    pub solver: Solver,
    pub strategy: Option<Strategy>,
}

pub struct Applied {
    pub dag: Dag,
    pub record: IglpRecord,
}

/// One instruction for each word, which defines the register of its own number, counted from 0.
/// `mfma<0,1` reads the results of the first two. `group:MASK:SIZE:SYNC`, `fence:MASK` and `opt:ID`
/// are the directives.
pub fn mir(words: &str) -> String {
    let line = |(number, word): (usize, &str)| {
        let (word, inputs) = word.split_once('<').unwrap_or((word, ""));
        let parts: Vec<&str> = word.split(':').collect();
        let mask = || super::SchedGroupMask::parse(parts[1]).unwrap().bits();
        let opcode = match parts[0] {
            "group" => {
                return format!("SCHED_GROUP_BARRIER {}, {}, {}\n", mask(), parts[2], parts.get(3).unwrap_or(&"0"));
            }
            "fence" => return format!("SCHED_BARRIER {}\n", mask()),
            "opt" => return format!("IGLP_OPT {}\n", parts[1]),
            "valu" => "V_MUL_F32_e32",
            "salu" => "S_MUL_I32",
            "mfma" => "V_MFMA_F32_4X4X1F32_e64",
            "exp" => "V_EXP_F32_e32",
            "fma" => "V_FMA_F32_e64",
            "cvt" => "V_CVT_F16_F32_e32",
            "pack" => "V_PACK_B32_F16_e64",
            "perm" => "V_PERM_B32_e64",
            "read" => "DS_READ_B32_gfx9",
            "write" => "DS_WRITE_B32_gfx9",
            "load" | "load64" => "GLOBAL_LOAD_DWORD",
            other => other,
        };
        let class = if word == "load64" { "vreg_64" } else { "vgpr_32" };
        let inputs: Vec<String> = inputs.split_terminator(',').map(|input| format!("%{input}")).collect();
        let access = match parts[0] {
            "read" => " :: (load (s32), addrspace 3)",
            "write" => " :: (store (s32), addrspace 3)",
            "load" | "load64" => " :: (load (s32), addrspace 1)",
            _ => "",
        };
        let inputs = if inputs.is_empty() { "0".to_owned() } else { inputs.join(", ") };
        format!("%{number}:{class} = {opcode} {inputs}{access}\n")
    };
    words.split_whitespace().enumerate().map(line).collect()
}

impl IglpCase {
    /// See [`mir`] for the words.
    pub fn new(words: &str) -> Self {
        Self::of_mir("gfx942", &mir(words))
    }

    pub fn of_mir(target: &str, body: &str) -> Self {
        let (target, function) = crate::mir::testing::function(target, body);
        Self { target, profile: Profile::clone(&Profile::usual()), function, solver: Solver::Greedy, strategy: None }
    }

    pub fn with(mut self, strategy: Strategy) -> Self {
        strategy.install(&mut self.function, BlockId::new(0), &self.target).unwrap();
        Self { strategy: Some(strategy), ..self }
    }

    pub fn named(mut self, name: &str) -> Self {
        self.function.name = name.to_owned();
        self
    }

    pub fn graph(&self) -> Dag {
        dag::build(&self.target, &self.function, &dag::regions(&self.target, &self.function, BlockId::new(0))[0])
    }

    pub fn apply(&self) -> Applied {
        self.enter(SchedulingPhase::Initial, &mut Store::new(Policy::Cached))
    }

    pub fn enter(&self, phase: SchedulingPhase, store: &mut Store) -> Applied {
        self.apply_to(self.graph(), phase, store)
    }

    pub fn apply_to(&self, mut dag: Dag, phase: SchedulingPhase, store: &mut Store) -> Applied {
        let reported = match phase {
            SchedulingPhase::Initial => Phase::PreRa,
            SchedulingPhase::Unclustered | SchedulingPhase::Reentry => Phase::Reentry,
            SchedulingPhase::PostRa => Phase::PostRa,
        };
        let site = Site { function: &self.function.name, region: Some(Default::default()), phase: reported };
        let mutation = IGroupLpMutation {
            target: &self.under_profile(),
            phase,
            solver: self.solver,
            strategy: self.strategy.as_ref(),
            junction_threshold: usize::MAX,
        };
        let record = mutation.apply(&mut dag, &self.function, site, store).unwrap();
        Applied { dag, record }
    }
}

impl IglpCase {
    pub fn under_profile(&self) -> Target {
        let mut target = self.target.clone();
        target.profile = self.profile.clone().into();
        target
    }
}

impl Applied {
    /// Each group's members by number, in the pipeline of this sync id.
    pub fn members(&self, sync: i32) -> Vec<Vec<usize>> {
        let pipeline = self.record.pipelines.iter().find(|pipeline| pipeline.sync == sync).unwrap();
        pipeline.groups.iter().map(|group| numbers(&group.members)).collect()
    }

    /// The members of all groups, in the order asked for.
    pub fn sequence(&self, sync: i32) -> Vec<usize> {
        self.members(sync).concat()
    }

    pub fn orders(&self, first: usize, second: usize) -> bool {
        Reachability::new(&self.dag).reaches(NodeId::new(first), NodeId::new(second))
    }
}

pub fn numbers(ids: &[InstId]) -> Vec<usize> {
    ids.iter().map(|id| id.index()).collect()
}
