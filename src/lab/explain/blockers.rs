//! The chain of edges that forbids an order.
//!
//! A bad choice of the solver can run into dependences that are not to blame. So the request is
//! solved again on true dependences alone, then with memory's too, then with all: a kind of edge is
//! a cause only if adding it makes the best assignment worse.

use std::collections::VecDeque;

use cranelift_entity::EntityRef;
use indexmap::IndexMap;

use super::feasible::{is_impossible, suggestion};
use super::order::is_filled;
use super::request::Request;
use super::scene::{Positions, Scene, positions};
use super::{Cause, Finding, Mention, count};
use crate::alias;
use crate::dag::{Dag, DepKind, NodeId, Reachability, SDep};
use crate::iglp::{Mask, Member, Pipeline, Solver, Stop};
use crate::program::{Directive, InstId, Register};
use crate::sched::Attempt;

/// The longest chain that is shown whole.
const LINKS_SHOWN: usize = 6;
/// Past this size, the exact solver seldom ends within its budget.
const SLOTS_SEARCHED: usize = 48;

/// Which edges of a graph count.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Edges {
    Data,
    WithMemory,
    WithAnti,
    /// All but those that directives added.
    All,
}

impl Edges {
    fn has(self, reason: DepKind) -> bool {
        match reason {
            DepKind::Data => true,
            DepKind::Alias | DepKind::Fence => matches!(self, Self::WithMemory | Self::All),
            DepKind::Anti | DepKind::Output => matches!(self, Self::WithAnti | Self::All),
            DepKind::Pipeline => false,
            DepKind::Artificial | DepKind::Cluster | DepKind::Copy => self == Self::All,
        }
    }

    /// An attempt's graph with these edges alone.
    pub fn of(self, attempt: &Attempt) -> Option<Dag> {
        let mut graph = attempt.graph.clone()?;
        for node in graph.ids().chain([graph.exit()]) {
            graph[node].successors.retain(|edge| self.has(edge.reason));
            graph[node].predecessors.retain(|edge| self.has(edge.reason));
        }
        Some(graph)
    }
}

/// A member of a later group that precedes a member of an earlier one.
#[derive(Clone, Copy)]
pub struct Inversion {
    held: Member,
    holder: Member,
}

/// Those between groups that no finding accounts for yet.
pub fn inversions<'a>(request: &'a Request<'_>, pipeline: &'a Pipeline) -> impl Iterator<Item = Inversion> + 'a {
    let pairs = pipeline
        .conflicts
        .iter()
        .flat_map(|conflict| conflict.preceded_by.iter().map(|&holder| Inversion { held: conflict.member, holder }));
    pairs.filter(|pair| [pair.held, pair.holder].iter().all(|member| !request.is_settled(member.group as usize)))
}

/// An inversion, and the edges from its holder down to the held instruction.
struct Blocked {
    pair: Inversion,
    path: Vec<SDep>,
}

pub fn judge(scene: &Scene<'_>, request: &Request<'_>, attempt: &Attempt, own: &Pipeline) -> Vec<Finding> {
    let (Some(graph), Some(dependences)) = (&attempt.graph, Edges::All.of(attempt)) else { return Vec::new() };
    let tracer = Tracer::new(scene, graph);
    let mut findings: Vec<Finding> = Vec::new();
    let mut basis = own.clone();
    // A strategy's rules read the graph, so they would ask for something else on a part of it.
    let levels = [Edges::Data, Edges::WithMemory, Edges::All].into_iter().filter(|_| !request.is_from_strategy());
    let mut explained = 0;
    for best in levels.filter_map(|edges| best_assignment(scene, request, attempt, edges)) {
        let size = inversions(request, &best).count();
        let is_new = |cause| cause != Cause::CompetingRequest && findings.iter().all(|finding| finding.cause != cause);
        if let Some((cause, blocked)) = (size > explained).then(|| tracer.first_cause(request, &best, is_new)).flatten()
        {
            findings.push(report(scene, request, &best, graph, cause, &blocked));
            explained = size;
            if is_large(request) {
                // Greedy assignments are too rough to tell a second cause from noise.
                break;
            }
            basis = best;
        }
    }
    if findings.is_empty() {
        let found =
            tracer.first_cause(request, own, |cause| cause != Cause::CompetingRequest || !request.has_finding());
        findings.extend(found.map(|(cause, blocked)| report(scene, request, own, graph, cause, &blocked)));
    }
    let is_alone = scene.placement().is_some_and(|found| found.pipelines.len() == 1 && found.fences.is_empty());
    if let Some(first) = findings.first_mut().filter(|_| is_alone && !request.is_from_strategy()) {
        first.pipeline = suggestion(scene, [&basis, own], &dependences);
    }
    findings
}

fn is_large(request: &Request<'_>) -> bool {
    request.slots() > SLOTS_SEARCHED
}

/// The exact solver's, unless that leaves slots empty to spare itself conflicts. Nothing if its
/// conflicts may be the solver's fault.
fn best_assignment(scene: &Scene<'_>, request: &Request<'_>, attempt: &Attempt, edges: Edges) -> Option<Pipeline> {
    let mut graph = edges.of(attempt)?;
    let size = |pipeline: &Pipeline| inversions(request, pipeline).count();
    let greedy = request.within(scene.solve(&mut graph.clone(), Solver::Greedy).as_ref())?.clone();
    let is_proven = size(&greedy) > 0 && is_impossible(scene, request, &graph);
    if size(&greedy) == 0 || is_large(request) {
        return is_proven.then_some(greedy);
    }
    let exact = scene.solve(&mut graph, Solver::Exact).filter(|exact| is_proven || exact.stop != Stop::Budget)?;
    let exact = request.within(Some(&exact)).filter(|exact| is_filled(request, exact) && size(exact) < size(&greedy));
    Some(exact.cloned().unwrap_or(greedy))
}

/// Whether an edge from a node counts.
type Counts<'a> = &'a dyn Fn(NodeId, &SDep) -> bool;

struct Tracer<'a> {
    scene: &'a Scene<'a>,
    graph: &'a Dag,
    nodes: Positions,
}

impl<'a> Tracer<'a> {
    fn new(scene: &'a Scene<'a>, graph: &'a Dag) -> Self {
        Self { scene, graph, nodes: positions(&graph.instructions().map(|(_, id)| id).collect::<Vec<_>>()) }
    }

    fn node(&self, member: Member) -> NodeId {
        NodeId::new(self.nodes[&member.instruction])
    }

    /// The first cause that is wanted and holds some member back, with the members that it holds.
    fn first_cause(
        &self,
        request: &Request<'_>,
        pipeline: &Pipeline,
        is_wanted: impl Fn(Cause) -> bool,
    ) -> Option<(Cause, (Blocked, usize))> {
        let is_barrier = |node: NodeId| is_barrier(self.scene, self.graph, node);
        let tests: [(Cause, Counts<'_>); 5] = [
            (Cause::DataDependence, &|_, edge| Edges::Data.has(edge.reason)),
            (Cause::MemoryDependence, &|_, edge| Edges::WithMemory.has(edge.reason)),
            (Cause::AntiDependence, &|_, edge| Edges::WithAnti.has(edge.reason)),
            (Cause::MemoryDependence, &|from, edge| {
                Edges::WithMemory.has(edge.reason)
                    || Edges::WithAnti.has(edge.reason)
                    || is_barrier(from)
                    || is_barrier(edge.node)
            }),
            (Cause::CompetingRequest, &|_, _| true),
        ];
        let mut rest: Vec<Inversion> = inversions(request, pipeline).collect();
        tests.into_iter().find_map(|(cause, counts)| {
            let mut part = Dag::new(self.graph.instructions().map(|(_, id)| id), None);
            for from in self.graph.ids() {
                let edges = self.graph[from].successors.iter().filter(|edge| counts(from, edge));
                edges.for_each(|&edge| part.append(from, edge.node, edge.reason, 0));
            }
            let reach = Reachability::new(&part);
            let is_held = |pair: &mut Inversion| reach.reaches(self.node(pair.holder), self.node(pair.held));
            let held: Vec<Inversion> = rest.extract_if(.., is_held).collect();
            let members = held.chunk_by(|one, other| one.held == other.held).count();
            let paths =
                typical(pipeline, &held).into_iter().filter(|_| is_wanted(cause)).map(|pair| self.path(pair, counts));
            Some((cause, (paths.min_by_key(|blocked| blocked.path.len())?, members)))
        })
    }

    /// A shortest path, found breadth first.
    fn path(&self, pair: Inversion, counts: Counts<'_>) -> Blocked {
        let (start, mut end) = (self.node(pair.holder), self.node(pair.held));
        let mut arrivals: Vec<Option<(NodeId, SDep)>> = vec![None; self.graph.size() + 1];
        let mut queue = VecDeque::from([start]);
        while let Some(from) = queue.pop_front() {
            for edge in self.graph[from].successors.iter().filter(|edge| counts(from, edge)) {
                if arrivals[edge.node.index()].is_none() {
                    arrivals[edge.node.index()] = Some((from, *edge));
                    queue.push_back(edge.node);
                }
            }
        }
        let mut path = Vec::new();
        while let Some((from, edge)) = arrivals[end.index()] {
            path.insert(0, edge);
            end = from;
        }
        Blocked { pair, path }
    }
}

/// The first held member's inversions between the two masks that clash most. Within one mask they say
/// little, as the two members could trade places.
fn typical(pipeline: &Pipeline, held: &[Inversion]) -> Vec<Inversion> {
    let mut clashes: IndexMap<[Mask; 2], Vec<Inversion>> = IndexMap::new();
    for &pair in held {
        let masks = [pair.held, pair.holder].map(|member| pipeline.groups[member.group as usize].mask);
        clashes.entry(masks).or_default().push(pair);
    }
    let worst = clashes.into_iter().rev().max_by_key(|([one, other], pairs)| (one != other, pairs.len()));
    let pairs = worst.map(|(_, pairs)| pairs).unwrap_or_default();
    pairs.iter().copied().take_while(|pair| pair.held == pairs[0].held).collect()
}

fn is_barrier(scene: &Scene<'_>, graph: &Dag, node: NodeId) -> bool {
    graph[node].instruction.is_some_and(|id| matches!(scene.function[id].directive(), Some(Directive::Barrier { .. })))
}

fn report(
    scene: &Scene<'_>,
    request: &Request<'_>,
    pipeline: &Pipeline,
    graph: &Dag,
    cause: Cause,
    (Blocked { pair, path }, held): &(Blocked, usize),
) -> Finding {
    let name = |member: Member| request.name(member.group as usize, pipeline.groups[member.group as usize].mask);
    let (early, late) = (name(pair.held), name(pair.holder));
    let mut chain = vec![scene.mention(pair.holder.instruction, format!("is in {late}"))];
    let mut notes = Vec::new();
    let mut previous = pair.holder.instruction;
    let mut crosses_barrier = false;
    for (edge, id) in path.iter().filter_map(|edge| Some((edge, graph[edge.node].instruction?))) {
        let at_barrier = [previous, id].iter().any(|&end| scene.function[end].directive().is_some());
        crosses_barrier |= at_barrier;
        chain.push(
            scene.mention(id, if at_barrier { "is kept below it by the mask".to_owned() } else { link(scene, edge) }),
        );
        if edge.reason == DepKind::Alias && notes.is_empty() {
            notes.push(overlap(scene, previous, id));
        }
        previous = id;
    }
    chain.last_mut().into_iter().for_each(|last: &mut Mention| last.role += &format!(", and is in {early}"));
    if chain.len() > LINKS_SHOWN {
        let hidden = chain.drain(LINKS_SHOWN / 2..chain.len() - LINKS_SHOWN / 2).count();
        chain[LINKS_SHOWN / 2].role.insert_str(0, &format!("after {} left out here: ", count(hidden, "link")));
    }
    notes.extend((*held > 1).then(|| format!("{held} instructions are held out of order in this way")));
    let swap = if request.is_from_strategy() {
        "try another strategy".to_owned()
    } else {
        format!("ask for {late} before {early}")
    };
    let has = |reason| path.iter().any(|edge| edge.reason == reason);
    let (why, help) = match cause {
        Cause::DataDependence => {
            ("it depends on a result of", format!("{swap}; to keep the order, produce the value one iteration ahead"))
        }
        Cause::MemoryDependence if has(DepKind::Alias) => (
            "accesses that may alias keep it behind",
            format!("if the accesses never overlap, say so with __restrict__ or separate arrays; else {swap}"),
        ),
        Cause::MemoryDependence if crosses_barrier => {
            ("a sched_barrier keeps it behind", format!("let its class cross the barrier, or {swap}"))
        }
        Cause::MemoryDependence => (
            "a fence or side effect keeps it behind",
            format!("move the access across the fence in the source, or {swap}"),
        ),
        Cause::AntiDependence => (
            "a reused register keeps it behind",
            format!(
                "{swap}; to keep the order, give the new value a variable of its own, with two buffers in an unrolled loop"
            ),
        ),
        _ => (
            "another request already puts it behind",
            "merge the pipelines into one sync id, or make their orders agree".to_owned(),
        ),
    };
    let help = match request.is_from_strategy() && !has(DepKind::Alias) {
        true => "try another strategy, or write the groups with sched_group_barrier".to_owned(),
        false => help,
    };
    let title = format!("{early} cannot run before {late}: {why} that group");
    scene.finding(cause, *held, title).showing(chain).noting(notes).help(help)
}

/// What an edge means, said of its lower end.
fn link(scene: &Scene<'_>, edge: &SDep) -> String {
    let register = match edge.register {
        Some(Register::Physical(register)) => format!("${}", scene.subject.input.target.registers.name(register)),
        _ => "a register".to_owned(),
    };
    match edge.reason {
        DepKind::Data => "reads its result".to_owned(),
        DepKind::Anti => format!("overwrites {register} that it reads"),
        DepKind::Output => format!("overwrites {register} that it writes"),
        DepKind::Alias => "may touch the same memory".to_owned(),
        DepKind::Fence => "cannot pass it, as one of them has side effects".to_owned(),
        DepKind::Pipeline => "follows it at a pipeline's request".to_owned(),
        DepKind::Artificial | DepKind::Cluster | DepKind::Copy => {
            "follows it for the sake of a cluster or a copy".to_owned()
        }
    }
}

fn overlap(scene: &Scene<'_>, earlier: InstId, later: InstId) -> String {
    let [earlier, later] = [earlier, later].map(|id| alias::describe(scene.function, id));
    format!("LLVM cannot tell {earlier} from {later}")
}
