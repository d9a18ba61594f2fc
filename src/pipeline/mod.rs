//! IGLP: groups, rules, strategies and solvers.
