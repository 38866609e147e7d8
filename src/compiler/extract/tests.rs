use fastrand::Rng;

use super::{simplify::Reduced, *};

fn choice(cost: u64, needs: &[usize], carried: &[usize]) -> Choice {
    Choice { cost, needs: needs.into(), carried: carried.into() }
}

impl Problem {
    fn class(&mut self, choices: impl IntoIterator<Item = Choice>) -> usize {
        self.classes.push(choices.into_iter().collect());
        self.classes.len() - 1
    }

    fn root(&mut self, choices: impl IntoIterator<Item = Choice>) -> usize {
        let root = self.class(choices);
        self.roots.push(root);
        root
    }
}

/// A web with empty classes, self loops, repeated children and cycles of both kinds.
fn tangle(seed: u64, len: usize) -> Problem {
    let mut rng = Rng::with_seed(seed);
    let backward = rng.u8(..8);
    let mut problem = Problem::default();
    for class in 0..len {
        let count = if rng.u8(..20) == 0 { 0 } else { rng.usize(1..=3) };
        problem.class((0..count).map(|_| {
            let mut choice = choice(rng.u64(..12).saturating_sub(3), &[], &[]);
            for _ in 0..[0, 1, 1, 1, 2, 2, 4][rng.usize(..7)] {
                match rng.u8(..12) {
                    0 | 1 => choice.carried.push(rng.usize(..len)),
                    roll if roll < 2 + backward => choice.needs.push(rng.usize(..len)),
                    _ => choice.needs.extend(rng.choice(class + 1..len)),
                }
            }
            if choice.children().next().is_none() {
                choice.cost *= 4;
            }
            choice
        }));
    }
    problem.roots = (0..rng.usize(1..=3)).map(|_| rng.usize(..len.div_ceil(2))).collect();
    problem
}

fn small_tangles(count: u64) -> impl Iterator<Item = Problem> {
    (0..count).map(|seed| tangle(seed, 2 + seed as usize % 7))
}

/// Every way to give each class a pick, valid or not.
fn assignments(problem: &Problem) -> impl Iterator<Item = Picks> {
    let sizes = || problem.classes.iter().map(|choices| choices.len().max(1));
    (0..sizes().product()).map(move |mut number: usize| {
        (sizes())
            .map(|size| {
                let pick = number % size;
                number /= size;
                Some(pick)
            })
            .collect()
    })
}

fn brute_force(problem: &Problem) -> Option<u64> {
    assignments(problem).filter_map(|picks| price(problem, &picks)).min()
}

/// Checks all that a selection promises, short of being cheap.
fn check(problem: &Problem, selection: &Selection) {
    assert_eq!(price(problem, &selection.picks), Some(selection.cost), "{problem:?}");
    let picked = |class: usize| selection.picks[class].map(|pick| &problem.classes[class][pick]);
    let graph = graph::Lists::from_fn(problem.classes.len(), |class| {
        picked(class).into_iter().flat_map(Choice::children)
    });
    let live = graph.postorder(problem.roots.iter().copied());
    assert_eq!(live.len(), selection.picks.iter().flatten().count());
}

fn solved(problem: &Problem) -> Selection {
    let selection = cheapest(problem).unwrap();
    check(problem, &selection);
    let mut homes = vec![0; problem.classes.len()];
    for &class in selection.components.iter().flat_map(|part| &part.classes) {
        homes[class] += 1;
    }
    for (homes, pick) in homes.into_iter().zip(&selection.picks) {
        assert!(homes == 1 || (homes == 0 && pick.is_none()));
    }
    selection
}

/// The parts of a problem with nothing simplified, so that a method meets every shape.
fn raw_parts(problem: &Problem) -> Vec<Problem> {
    (Reduced::usable_part(problem).into_iter())
        .flat_map(|reduced| split::split(reduced.problem))
        .map(|part| part.problem)
        .collect()
}

/// A chain of selects in parallel webs, each on a base of its own, with a load of every select.
fn select_chain(length: usize, webs: usize) -> Problem {
    let mut rng = Rng::with_seed(7);
    let mut problem = Problem::default();
    let bases: Vec<_> =
        (0..webs as u64).map(|web| problem.class([choice(1 + 40 * web, &[], &[])])).collect();
    let mut tips = bases.clone();
    for _ in 0..length {
        for (tip, &base) in tips.iter_mut().zip(&bases) {
            let offset = problem.class([choice(0, &[base], &[])]);
            *tip = problem.class([choice(2, &[*tip, offset], &[])]);
        }
        let loads = (tips.iter().enumerate())
            .map(|(web, &tip)| choice((webs - web) as u64 + rng.u64(..4), &[tip], &[]));
        problem.root(loads);
    }
    problem
}

/// Users that each choose among a few of many hubs, which makes the graph wide.
fn facilities(seed: u64, hubs: usize, users: usize) -> Problem {
    let mut rng = Rng::with_seed(seed);
    let mut problem = Problem::default();
    for _ in 0..hubs {
        problem.class([choice(rng.u64(10..60), &[], &[])]);
    }
    for _ in 0..users {
        problem.root((0..5).map(|_| choice(rng.u64(1..30), &[rng.usize(..hubs)], &[])));
    }
    problem
}

#[test]
fn price_pays_once_and_rejects_what_is_invalid() {
    let mut problem = Problem::default();
    problem.root([choice(1, &[1, 1], &[])]);
    problem.class([choice(2, &[], &[0]), choice(4, &[0], &[]), choice(8, &[1], &[])]);
    assert_eq!(price(&problem, &[Some(0), Some(0)]), Some(3));
    for pick in [Some(1), Some(2), Some(3), None] {
        assert_eq!(price(&problem, &[Some(0), pick]), None);
    }
    assert_eq!(price(&problem, &[Some(0)]), None);
}

#[test]
fn cheapest_equals_brute_force() {
    for problem in small_tangles(4000) {
        let Some(optimum) = brute_force(&problem) else {
            assert_eq!(cheapest(&problem), None);
            continue;
        };
        let selection = solved(&problem);
        assert_eq!((selection.cost, selection.proved), (optimum, true), "{problem:?}");
    }
}

#[test]
fn each_exact_method_equals_brute_force() {
    let (mut knotted, mut eliminated, mut programmed) = (0, 0, 0);
    for part in small_tangles(1000).flat_map(|problem| raw_parts(&problem)) {
        let optimum = brute_force(&part);
        let unordered = Unordered::new(&part).unwrap();
        knotted += usize::from(!unordered.clauses.is_empty());
        if let Some(live) = elimination::solve(&unordered) {
            assert_eq!(price(&part, &unordered.picks(&live)), optimum, "{part:?}");
            eliminated += 1;
        }
        if let Some((live, true)) = integer_program::solve(&unordered) {
            assert_eq!(price(&part, &unordered.picks(&live)), optimum, "{part:?}");
            programmed += 1;
        }
    }
    assert!(knotted > 50 && eliminated > 500 && programmed > 500);
}

#[test]
fn methods_agree_beyond_brute_force() {
    let mut compared = 0;
    for seed in 0..150 {
        let problem = tangle(seed, 24);
        let [part] = &raw_parts(&problem)[..] else {
            continue;
        };
        if let (picks, _, true) = solve(part) {
            let selection = solved(part);
            assert!(selection.proved);
            assert_eq!(Some(selection.cost), price(part, &picks), "{part:?}");
            compared += 1;
        }
    }
    assert!(compared > 50);
}

#[test]
fn local_search_is_valid_and_mostly_optimal() {
    let (mut parts, mut optimal) = (0, 0);
    for part in small_tangles(1500).flat_map(|problem| raw_parts(&problem)) {
        let (cost, picks) = local_search::solve(&part);
        assert_eq!(price(&part, &picks), Some(cost), "{part:?}");
        parts += 1;
        optimal += usize::from(Some(cost) == brute_force(&part));
    }
    assert!(parts > 500 && optimal * 100 > parts * 95, "{optimal} of {parts}");
}

#[test]
fn local_search_moves_whole_webs() {
    for length in [5, 60, 1500] {
        let problem = select_chain(length, 6);
        let exact = solved(&problem);
        assert!(exact.proved);
        let (cost, _) = local_search::solve(&problem);
        assert!(exact.cost <= cost);
        assert!(cost * 100 <= exact.cost * 102, "{cost} against {}", exact.cost);
    }
}

#[test]
fn a_ladder_of_convertible_webs_is_swept_exactly() {
    let (rungs, webs) = (600, 3);
    let mut problem = Problem::default();
    let converted = |from: &[usize]| from.iter().map(|&web| choice(2, &[web], &[])).collect();
    let mut bases: Vec<_> =
        (1..=webs).map(|web| problem.class([choice(40 * web, &[], &[])])).collect();
    let generic: Vec<Choice> = converted(&bases);
    bases.push(problem.class(generic));
    let mut tips = bases.clone();
    for _ in 0..rungs {
        for web in 0..tips.len() {
            let mut offsets = vec![choice(0, &[bases[web]], &[])];
            let mut selects = Vec::new();
            if web as u64 == webs {
                offsets.extend(converted(&bases[..web]));
                selects = converted(&tips[..web]);
            }
            selects.push(choice(2, &[tips[web], problem.class(offsets)], &[]));
            tips[web] = problem.class(selects);
        }
        problem.root(tips.iter().zip([3, 2, 1, 9]).map(|(&tip, cost)| choice(cost, &[tip], &[])));
    }
    let selection = solved(&problem);
    assert_eq!((selection.cost, selection.proved), (120 + 3 * rungs, true));
}

#[test]
fn wide_parts_fall_to_the_later_methods() {
    let method = |problem: &Problem| solved(problem).components[0].method;
    assert_eq!(method(&facilities(1, 32, 60)), Method::IntegerProgram);
    let large = facilities(1, 100, 600);
    assert_eq!(method(&large), Method::LocalSearch);
    assert!(!solved(&large).proved);
    assert_eq!(cheapest(&large), cheapest(&large));
}

#[test]
fn large_knots_give_valid_selections() {
    let mut valid = 0;
    for seed in 0..12 {
        let problem = tangle(seed, 2000);
        let any = random(&problem, seed);
        assert_eq!(any.is_some(), cheapest(&problem).is_some());
        if let Some(any) = any {
            check(&problem, &any);
            assert!(solved(&problem).cost <= any.cost);
            valid += 1;
        }
    }
    assert!(valid > 3);
}

#[test]
fn usable_is_exact_and_random_reaches_it_all() {
    for mut problem in small_tangles(140) {
        let usable = usable(&problem);
        for (class, usable) in usable.iter().enumerate() {
            problem.roots = vec![class];
            let mut possible = vec![false; usable.len()];
            for picks in assignments(&problem).filter(|picks| price(&problem, picks).is_some()) {
                possible[picks[class].unwrap()] = true;
            }
            assert_eq!(*usable, possible, "{problem:?}");

            let mut seen = vec![false; usable.len()];
            for selection in (0..2000).map_while(|seed| random(&problem, seed)) {
                check(&problem, &selection);
                seen[selection.picks[class].unwrap()] = true;
                if seen == possible {
                    break;
                }
            }
            assert_eq!(seen, possible, "{problem:?}");
        }
    }
}

#[test]
fn ties_go_to_the_earlier_choice() {
    for flip in [false, true] {
        let mut problem = Problem::default();
        let shared = problem.class([choice(2, &[], &[])]);
        let mut choices = [choice(1, &[shared], &[]), choice(2, &[], &[])];
        if flip {
            choices.reverse();
        }
        let roots = [problem.root(choices.clone()), problem.root(choices)];
        let selection = solved(&problem);
        assert_eq!(roots.map(|root| selection.picks[root]), [Some(0); 2]);
    }
}

#[test]
fn huge_costs_stay_exact_and_then_saturate() {
    for (users, expected) in [(200, 200 * (1 << 56) - 197), (300, u64::MAX)] {
        let mut problem = Problem::default();
        let shared = problem.class([choice(3, &[], &[])]);
        for _ in 0..users {
            problem.root([choice(1 << 56, &[], &[]), choice((1 << 56) - 1, &[shared], &[])]);
        }
        assert_eq!(solved(&problem).cost, expected);
    }
}

#[test]
fn a_copy_with_thousands_of_stores_is_narrow() {
    for (in_place, expected) in [(3, 6000), (9, 100 + 2000 * 2 + 2000)] {
        let mut problem = Problem::default();
        let copy = problem.class([choice(100, &[], &[])]);
        for _ in 0..2000 {
            let store = problem.class([choice(2, &[copy], &[])]);
            problem.classes[copy][0].carried.push(store);
            problem.root([choice(in_place, &[], &[]), choice(1, &[copy], &[])]);
        }
        let selection = solved(&problem);
        assert_eq!((selection.cost, selection.proved), (expected, true));
    }
}

#[test]
fn wide_phis_and_wide_classes_are_narrow() {
    let mut problem = Problem::default();
    let inputs: Vec<_> = (0..600).map(|_| problem.class([choice(2, &[], &[])])).collect();
    problem.root([choice(9, &inputs[..300], &[]), choice(1, &inputs[300..], &[])]);
    problem.root(inputs.iter().map(|&input| choice(1 + input as u64 % 7, &[input], &[])));
    let selection = solved(&problem);
    assert_eq!((selection.cost, selection.proved), (602, true));
}

#[test]
fn a_deep_chain_needs_no_deep_stack() {
    let mut problem = Problem::default();
    let mut tip = problem.class([choice(1, &[], &[])]);
    for _ in 1..100_000 {
        tip = problem.class([choice(1 << 20, &[], &[]), choice(1, &[tip], &[])]);
    }
    problem.roots.push(tip);
    let selection = solved(&problem);
    assert_eq!((selection.cost, selection.proved), (100_000, true));
    check(&problem, &random(&problem, 0).unwrap());
}
