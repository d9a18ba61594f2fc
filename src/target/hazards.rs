//! The waits and wait states that the compiler must insert.

mod validate;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{FileKind, Pattern, Role, Traits};

/// What the hardware does not interlock, and how the compiler makes up for it.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Hazards {
    /// Named sets of instructions, each the union of its entries. All else here refers to them.
    pub kinds: IndexMap<String, Vec<KindConditions>>,
    /// Distances that pairs of instructions must keep.
    pub wait_states: Option<WaitStates>,
    /// Pairs of instructions that need a particular instruction between them.
    pub repairs: IndexMap<String, Repair>,
    /// Packed instructions that are split behind a matrix instruction.
    pub unpacking: Option<Unpacking>,
    /// The counters of unfinished operations.
    pub counters: IndexMap<String, CounterRules>,
    /// The instructions that wait on counters, in order of preference.
    pub waits: Vec<WaitForm>,
    /// The kind that waits until every counter is zero, whatever its operands.
    pub idle: Option<String>,
    /// What a fence becomes, by the name of its scope. One of another scope becomes nothing.
    pub fences: IndexMap<String, FenceRules>,
}

/// The instructions that meet every condition given.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(rename = "Members")]
pub struct KindConditions {
    /// Has one of these traits.
    pub any: Traits,
    /// Has all of these traits.
    pub all: Traits,
    /// Has none of these traits.
    pub none: Traits,
    /// The opcode matches one of these.
    pub opcodes: Option<Pattern>,
    /// The opcode matches none of these.
    pub except: Pattern,
    /// The least and the greatest number of explicit operands.
    pub operands: Option<[usize; 2]>,
    /// The operand with this role is not a register.
    pub constant: Option<Role>,
    /// An immediate operand passes this test.
    pub immediate: Option<ImmediateTest>,
    /// May access one of these address spaces.
    pub spaces: Vec<u32>,
}

/// Holds where some bits of an immediate differ from a value or, with `equal`, where they do not.
#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ImmediateTest {
    /// The position among the explicit operands; a negative one counts from their end.
    pub at: isize,
    /// The bits that are compared.
    pub mask: i64,
    /// What they are compared with.
    #[serde(default)]
    pub value: i64,
    /// Whether they must be equal.
    #[serde(default)]
    pub equal: bool,
}

/// The rules that are met by issuing other instructions, or nops, in between.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct WaitStates {
    /// The instruction that supplies one more state than its operand says.
    pub nop: String,
    /// The most states that one nop supplies. If that is 1, it has no operand.
    pub longest_nop: u32,
    /// The one kind of instruction that supplies a state, if not all do.
    #[serde(default)]
    pub supplied_by: Option<String>,
    /// The compiler sees no producer this many states back, or more.
    pub reach: u32,
    /// How many instructions and idle cycles the scheduler remembers.
    pub window: u32,
    /// A longer memory, in functions that use a certain register.
    #[serde(default)]
    pub wide_window: Option<WideWindow>,
    /// Runs of memory instructions that the hardware may replay.
    #[serde(default)]
    pub clauses: Option<Clauses>,
    /// The rules, by name.
    #[serde(default)]
    pub rules: IndexMap<String, HazardRule>,
}

/// The scheduler's memory in functions that use `register`.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct WideWindow {
    /// The register's name.
    pub register: String,
    /// Instructions and idle cycles remembered.
    pub window: u32,
}

/// A run that writes registers must not also read them, nor store: one state ends the run.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Clauses {
    /// Neighbours of one of these kinds form a run.
    pub kinds: Vec<String>,
    /// The entry of a function's `target-features` that turns replay off.
    pub unless_feature: String,
    /// Only the scheduler avoids such a run; no nop ends it.
    #[serde(default)]
    pub unpadded: bool,
}

/// For each chosen register of the consumer, the nearest producer that overlaps it sets the distance.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct HazardRule {
    /// Where the figures come from.
    #[serde(rename = "source")]
    _source: String,
    /// The earlier instruction.
    pub producer: HazardOperands,
    /// The later instruction.
    pub consumer: HazardOperands,
    /// The first entry that fits gives the distance; where none does, there is none to keep.
    pub needs: Vec<RequiredStates>,
    /// Holds only directly behind an instruction of this kind.
    #[serde(default)]
    pub behind: Option<String>,
    /// Looks past a producer of exactly the consumer's register.
    #[serde(default)]
    pub skips_exact: bool,
    /// Takes the passes of the slowest producer on the way back, whatever its registers.
    #[serde(default)]
    pub slowest_passes: bool,
    /// The scheduler does not know this rule; only nops meet it.
    #[serde(default)]
    pub unscheduled: bool,
    /// Producers of this kind get the compiler's nops, but the hardware needs none, so the safety check asks for none.
    #[serde(default)]
    pub spurious: Option<String>,
}

/// One side of a rule: a kind of instruction, and which of its registers matter.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Party")]
pub struct HazardOperands {
    /// The kind's name.
    pub kind: String,
    /// Which operands.
    pub operands: OperandSet,
    /// Only operands with one of these roles.
    #[serde(default)]
    pub roles: Vec<Role>,
    /// No operand with this role.
    #[serde(default)]
    pub except: Option<Role>,
    /// Only registers of these files. Special registers are scalar.
    #[serde(default)]
    pub files: Vec<FileKind>,
    /// Only operands that overlap this register, each of which then stands for all of it.
    #[serde(default)]
    pub register: Option<String>,
    /// Only operands of more bits than this.
    #[serde(default)]
    pub wider_than: u32,
}

/// A choice among an instruction's operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum OperandSet {
    /// Explicit definitions.
    Results,
    /// Explicit uses.
    Sources,
    /// All definitions.
    Writes,
    /// All uses.
    Reads,
    /// All operands but the explicit definitions.
    Inputs,
    /// All operands.
    All,
    /// No operand: `register` itself. Where both sides say so, any pair of the two kinds conflicts.
    Implied,
    /// The hardware state register that the low six bits of the last immediate name.
    State,
}

/// A number of wait states, and the conditions under which it holds.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(rename = "Distance")]
pub struct RequiredStates {
    /// The producer is of this kind too.
    pub producer: Option<String>,
    /// The consumer is of this kind too.
    pub consumer: Option<String>,
    /// The producer takes this many passes.
    pub passes: Option<u32>,
    /// Both name exactly the same register.
    pub exact: bool,
    /// Both have the same opcode.
    pub same_opcode: bool,
    /// The wait states.
    pub states: i16,
    /// Adds the producer's passes to them.
    pub plus_passes: bool,
}

/// An instruction without explicit registers.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Insertion {
    /// The opcode's name.
    pub opcode: String,
    /// Its operands.
    #[serde(default)]
    pub immediates: Vec<i64>,
    /// A register that it reads implicitly.
    #[serde(default)]
    pub reads: Option<String>,
}

/// A hazard that outlasts nops.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Repair {
    /// Where the rule comes from.
    #[serde(rename = "source")]
    _source: String,
    /// The earlier instruction.
    pub producer: HazardOperands,
    /// The later instruction.
    pub consumer: HazardOperands,
    /// The hazard is over once this many instructions of any one of these kinds lie between them.
    pub ends_after: IndexMap<String, u32>,
    /// What goes before the consumer otherwise.
    pub insert: Insertion,
}

/// A packed instruction cannot run beside a matrix instruction, but its two halves can.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Unpacking {
    /// Where the rule comes from.
    #[serde(rename = "source")]
    _source: String,
    /// The kind behind which instructions are split, for as long as it holds its unit.
    pub behind: String,
    /// The kind that ends the splitting early.
    pub until: String,
    /// Each packed opcode, with the opcode of its halves.
    pub into: IndexMap<String, String>,
}

/// A counter of unfinished operations.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(rename = "Counter")]
pub struct CounterRules {
    /// Where its description comes from.
    pub source: String,
    /// Kinds that count, and finish in order while no other kind is unfinished.
    pub in_order: Vec<String>,
    /// Kinds that count, and finish in any order.
    pub out_of_order: Vec<String>,
    /// An instruction that also counts elsewhere may finish early here, so that only zero is safe.
    pub shared_out_of_order: bool,
    /// The kind that may overwrite an unfinished result without a wait.
    pub overwritten_by: Option<String>,
    /// Kinds before which it must reach zero.
    pub drained_before: Vec<String>,
    /// May be above zero when a function is entered, or returns.
    pub outlives_calls: bool,
    /// When a wait moves out of a loop.
    pub hoisting: Option<Hoisting>,
}

/// A counter is drained before a loop that reads one of its unfinished results, and none that the loop loads.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Hoisting {
    /// The kind whose results the loop must not read.
    pub loads: String,
    /// It may read them in the next iteration.
    #[serde(default)]
    pub allows_prefetch: bool,
    /// The loop must hold this kind.
    #[serde(default)]
    pub with: Option<String>,
    /// The loop must not hold this kind.
    #[serde(default)]
    pub without: Option<String>,
}

/// An instruction that waits until counters have fallen to the values in its immediate.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct WaitForm {
    /// The opcode's name.
    pub opcode: String,
    /// The opcode of the same wait where the compiler may relax it.
    #[serde(default)]
    pub soft: Option<String>,
    /// Each counter's bits in the immediate. With all of them set, it is not waited for.
    pub fields: IndexMap<String, u32>,
    /// Is used only where every one of its counters is waited for.
    #[serde(default)]
    pub needs_all: bool,
    /// A register operand that stands before the immediate.
    #[serde(default)]
    pub register: Option<String>,
}

/// What a fence of one scope becomes.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(rename = "Fence")]
pub struct FenceRules {
    /// The counters drained to order local memory.
    pub local: Vec<String>,
    /// The counters drained to order global memory.
    pub global: Vec<String>,
    /// A release that orders local memory waits for transfers into it.
    pub awaits_transfers: bool,
    /// What a release of global memory issues before it waits.
    pub release: Vec<Insertion>,
    /// What an acquire of global memory issues after it waits.
    pub acquire: Vec<Insertion>,
}

impl Hazards {
    /// A set of kinds is one machine word.
    pub const MOST_KINDS: usize = 64;
    pub const MOST_COUNTERS: usize = 8;
}
