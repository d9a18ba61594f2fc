//! Checks the solver and the linker against the definition: a model that edits a plain graph to
//! price each choice, and links every pair.

use cranelift_entity::EntityRef;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::dag::{Dag, DepKind, NodeId};
use crate::iglp::testing::{Applied, IglpCase};
use crate::iglp::{SchedGroupMask, SchedulingPhase, Solver, SolverStop};
use crate::program::{Directive, InstId};
use crate::reuse::Store;

/// Edges in the order added, each with whether it is firm.
#[derive(Clone)]
struct PlainGraph(Vec<(usize, usize, bool)>);

impl PlainGraph {
    fn new(dag: &Dag) -> Self {
        let edges = |from: NodeId| {
            dag[from].successors.iter().map(move |edge| (from.index(), edge.node.index(), !edge.reason.is_weak()))
        };
        Self(dag.ids().flat_map(edges).collect())
    }

    /// As a bit for each node.
    fn descendants(&self, node: usize, follows: impl Fn(&(usize, usize, bool)) -> bool) -> u64 {
        let mut found = 0;
        loop {
            let known = found | 1 << node;
            let reached = self.0.iter().filter(|edge| known >> edge.0 & 1 == 1 && follows(edge));
            let next = reached.fold(found, |found, edge| found | 1 << edge.1);
            if next == std::mem::replace(&mut found, next) {
                return found;
            }
        }
    }

    fn reaches(&self, from: usize, to: usize) -> bool {
        self.descendants(from, |_| true) >> to & 1 == 1
    }

    fn order(&mut self, from: usize, to: usize) -> bool {
        let is_possible = !self.reaches(to, from);
        if is_possible && self.0.iter().all(|&edge| edge != (from, to, true)) {
            self.0.push((from, to, true));
        }
        is_possible
    }

    /// Returns the cost.
    fn place(&mut self, groups: &[Vec<usize>], group: usize, node: usize) -> usize {
        let earlier = groups[..group].iter().flatten().map(|&member| (member, node));
        let later = groups[group + 1..].iter().flatten().map(|&member| (node, member));
        earlier.chain(later).filter(|&(from, to)| !self.order(from, to)).count()
    }

    /// The edges that can release a node: those out of it, then those into it, in order.
    fn releasing(&self, node: usize) -> [Vec<(usize, usize, bool)>; 2] {
        let is_needed = |edge: &&(usize, usize, bool)| {
            edge.2 && self.descendants(edge.0, |other| other.2 && other != *edge) >> edge.1 & 1 == 0
        };
        let out = self.0.iter().filter(|edge| edge.0 == node).filter(is_needed).copied().collect();
        [out, self.0.iter().filter(|edge| edge.1 == node).filter(is_needed).copied().collect()]
    }
}

fn random_case(random: &mut ChaCha8Rng, length: usize) -> IglpCase {
    let mut words = Vec::new();
    let mut values: Vec<usize> = Vec::new();
    for number in 0..length {
        let mask = ["valu", "mfma", "ds", "alu", "valu|ds"][random.random_range(0..5)];
        let is_late = 3 * number > 2 * length;
        if random.random_ratio(if is_late { 8 } else { 1 }, 10) {
            words.push(format!("group:{mask}:{}:{}", random.random_range(0..5), u8::from(random.random_ratio(1, 5))));
        } else if random.random_ratio(1, 12) {
            words.push(format!("fence:{mask}"));
        } else {
            let inputs = values.iter().filter(|_| random.random_ratio(1, 5)).map(|value| format!("{value},"));
            let inputs: String = inputs.collect();
            words.push(format!("{}<{inputs}", ["valu", "mfma", "read"][random.random_range(0..3)]));
            values.push(number);
        }
    }
    IglpCase::new(&(words.join(" ") + " group:alu:2"))
}

/// The graph with some weak edges, which may point backwards as clustering's do.
fn clustered(case: &IglpCase, random: &mut ChaCha8Rng) -> Dag {
    let mut dag = case.graph();
    let nodes: Vec<_> = dag.instructions().filter(|&(_, id)| case.function[id].directive().is_none()).collect();
    for _ in 0..random.random_range(0..3) {
        let [from, to] = [(); 2].map(|()| nodes[random.random_range(0..nodes.len())].0);
        let plain = PlainGraph::new(&dag);
        if from != to && !plain.reaches(to.index(), from.index()) && !dag.has_edge(from, to) {
            dag.order(from, to, DepKind::Cluster, 0);
        }
    }
    dag
}

fn link_sched_barriers(case: &IglpCase, plain: &mut PlainGraph) {
    for (fence, instruction) in case.function.instructions.iter().rev() {
        if let Some(Directive::Barrier { mask }) = instruction.directive() {
            let held = SchedGroupMask::from_bits_retain(mask).held(&case.profile.iglp);
            for id in case.function.instructions.keys().filter(|&id| held.can_add(&case.target, &case.function, id)) {
                plain.order(id.min(fence).index(), id.max(fence).index());
            }
        }
    }
}

fn greedy(case: &IglpCase, applied: &Applied, mut plain: PlainGraph) -> Vec<Vec<Vec<usize>>> {
    let pipelines = applied.record.pipelines.iter().map(|pipeline| {
        let mut groups = vec![Vec::new(); pipeline.groups.len()];
        for id in case.function.instructions.keys() {
            let open = pipeline.groups.iter().enumerate().filter(|(at, group)| {
                id < group.directive
                    && group.mask.can_add(&case.target, &case.function, id)
                    && groups[*at].len() < group.size as usize
            });
            if let Some(best) = open.map(|(at, _)| at).min_by_key(|&at| plain.clone().place(&groups, at, id.index())) {
                plain.place(&groups, best, id.index());
                groups[best].push(id.index());
            }
        }
        groups
    });
    pipelines.collect()
}

/// Returns how many orders each pipeline is denied.
fn link_all_pairs(applied: &Applied, plain: &mut PlainGraph) -> Vec<u32> {
    let pipelines = &applied.record.pipelines;
    for group in pipelines.iter().flat_map(|pipeline| pipeline.groups.iter().rev()) {
        group.members.iter().for_each(|member| _ = plain.order(member.index(), group.directive.index()));
    }
    let denied = pipelines.iter().map(|pipeline| {
        let mut denied = 0;
        for (at, group) in pipeline.groups.iter().enumerate() {
            let later = pipeline.groups[at + 1..].iter();
            for to in later.flat_map(|later| [&later.directive].into_iter().chain(&later.members)) {
                denied += group.members.iter().filter(|from| !plain.order(from.index(), to.index())).count() as u32;
            }
        }
        denied
    });
    denied.collect()
}

#[test]
fn greedy_and_the_reduced_edges_agree_with_the_definition() {
    let mut random = ChaCha8Rng::seed_from_u64(1);
    let mut conflicts = 0;
    for round in 0..150 {
        let case = random_case(&mut random, 30);
        let dag = clustered(&case, &mut random);
        let mut plain = PlainGraph::new(&dag);
        let old_edges = plain.0.len();
        let applied = case.apply_to(dag, SchedulingPhase::Initial, &mut Store::default());
        let pipelines = &applied.record.pipelines;

        link_sched_barriers(&case, &mut plain);
        let members: Vec<_> = pipelines.iter().map(|pipeline| applied.members(pipeline.sync)).collect();
        assert_eq!(members, greedy(&case, &applied, plain.clone()), "round {round}");
        let denied = pipelines.iter().map(|pipeline| pipeline.conflicts.iter().map(|conflict| conflict.count).sum());
        let denied: Vec<u32> = denied.collect();
        assert_eq!(denied, link_all_pairs(&applied, &mut plain), "round {round}");
        conflicts += denied.iter().sum::<u32>();

        for node in applied.dag.ids() {
            let at = node.index();
            let added = |edge: &&crate::dag::SDep| edge.reason == DepKind::Pipeline;
            let out = applied.dag[node].successors.iter().filter(added).map(|edge| (at, edge.node.index(), true));
            let into = applied.dag[node].predecessors.iter().filter(added).map(|edge| (edge.node.index(), at, true));
            for (mut ours, mut wanted) in [out.collect::<Vec<_>>(), into.collect()].into_iter().zip(plain.releasing(at))
            {
                assert!(ours.iter().all(|edge| plain.0[old_edges..].contains(edge)), "round {round}, node {at}");
                wanted.retain(|edge| !plain.0[..old_edges].contains(edge));
                ours.retain(|edge| wanted.contains(edge));
                assert_eq!(ours, wanted, "round {round}, node {at}");
            }
        }
    }
    assert!(conflicts > 300, "the cases must be hard, but had {conflicts} conflicts");
}

#[test]
fn a_perfect_fit_places_everything_without_conflict() {
    let mut random = ChaCha8Rng::seed_from_u64(2);
    let mut perfect = 0;
    for _ in 0..200 {
        let record = IglpCase { solver: Solver::Exact, ..random_case(&mut random, 12) }.apply().record;
        assert_ne!(record.stop, SolverStop::Budget);
        if record.stop == SolverStop::Perfect {
            perfect += 1;
            assert!(record.pipelines.iter().all(|found| found.conflicts.is_empty() && found.left_out.is_empty()));
        }
    }
    assert!(perfect > 0);
}

#[test]
fn exact_meets_a_request_that_greedy_misses() {
    let mut case = IglpCase::new("valu valu mfma<1 group:valu:1 group:mfma:1 group:valu:1");
    let greedy = case.apply();
    assert_eq!(greedy.sequence(0), [0, 2, 1]);
    let conflict = &greedy.record.pipelines[0].conflicts[0];
    assert_eq!((conflict.member.instruction, conflict.preceded_by[0].instruction), (InstId::new(2), InstId::new(1)));

    case.solver = Solver::Exact;
    let exact = case.apply();
    assert_eq!((exact.sequence(0), exact.record.stop), (vec![1, 2, 0], SolverStop::Perfect));
    assert!(exact.orders(2, 0));
}

/// What the solver minimises, for one pipeline that no other edge has touched.
fn cost_of(case: &IglpCase, members: &[Vec<usize>], candidates: usize) -> usize {
    let mut plain = PlainGraph::new(&case.graph());
    let mut groups = vec![Vec::new(); members.len()];
    let mut cost = (candidates - members.concat().len()) * (candidates / 2 + 1);
    for node in 0..candidates {
        if let Some(group) = members.iter().position(|group| group.contains(&node)) {
            cost += plain.place(&groups, group, node);
            groups[group].push(node);
        }
    }
    cost
}

#[test]
fn without_its_quirks_the_exact_solver_finds_the_cheapest_assignment() {
    const NODES: usize = 5;
    const GROUPS: usize = 3;
    let mut random = ChaCha8Rng::seed_from_u64(4);
    for round in 0..40 {
        let mut words = String::new();
        for node in 0..NODES {
            let inputs: String = (0..node).filter(|_| random.random_ratio(2, 3)).map(|at| format!("{at},")).collect();
            words += &format!("{}<{inputs} ", if node % 2 == 0 { "valu" } else { "mfma" });
        }
        let mut case = IglpCase::new(&format!("{words} group:mfma:2 group:valu:2 group:alu:1"));
        case.solver = Solver::Exact;
        case.profile.iglp.greedy_cost_is_last_tried = false;
        case.profile.iglp.costly_group_ends_branch = false;

        // Each node goes to one of the groups, or to none.
        let assignments = (0..(GROUPS + 1).pow(NODES as u32)).map(|code| {
            let group_of = |node: usize| code / (GROUPS + 1).pow(node as u32) % (GROUPS + 1);
            [0, 1, 2].map(|group| (0..NODES).filter(|&node| group_of(node) == group).collect::<Vec<_>>())
        });
        let legal = assignments.filter(|[mfmas, valus, any]| {
            mfmas.iter().all(|node| node % 2 == 1)
                && valus.iter().all(|node| node % 2 == 0)
                && valus.len() <= 2
                && any.len() <= 1
        });
        let cheapest = legal.map(|members| cost_of(&case, &members, NODES)).min().unwrap();
        assert_eq!(cost_of(&case, &case.apply().members(0), NODES), cheapest, "round {round}");
    }
}

#[test]
fn exact_stops_at_its_budget() {
    // One instruction too many: no fit is perfect, and the others can be assigned in 40! ways.
    let mut case = IglpCase::new(&format!("{} {}", "valu ".repeat(41), "group:valu:1 ".repeat(40)));
    case.solver = Solver::Exact;
    let applied = case.apply();
    assert_eq!((applied.record.stop, applied.sequence(0)), (SolverStop::Budget, (0..40).collect()));
}

#[test]
fn edges_grow_with_the_region_and_not_with_its_square() {
    let groups = "group:mfma:1 group:valu:4 ".repeat(200);
    let applied = IglpCase::new(&format!("{} {} {groups}", "valu ".repeat(800), "mfma ".repeat(200))).apply();
    let edges: usize = applied.dag.ids().map(|node| applied.dag[node].predecessors.len()).sum();
    assert!(edges < 3_000, "{edges} edges, where all pairs are 700,000");
    assert!(applied.orders(800, 799) && applied.orders(0, 999));
}
