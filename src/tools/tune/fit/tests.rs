//! All timings here are synthetic: made from a known profile, with noise.

use super::*;
use crate::compiler::{
    cost::Key::{self, *},
    target::Target,
};
use crate::tools::tune::{
    format::{
        manifest::{Counts, Manifest},
        measurements::{Card, Measurements, TimedGroup, Timing},
    },
    probes,
};
use fastrand::Rng;

const MULTIPROCESSORS: u32 = 64;

/// Cycles. It differs from the built-in profile in order as well as in size.
fn truth(key: Key, kind: Kind) -> f64 {
    let cycles = match key {
        LdParam => 0.5,
        LdParamPerLane => 1.5,
        CvtaParam => 0.0,
        LdGeneric => 3.0,
        other => 1.0 + (Key::ALL.iter().position(|&key| key == other).unwrap() % 5) as f64,
    };
    if kind == Kind::Latency { 10.0 * cycles } else { cycles }
}

fn counts(pairs: &[(Key, f64)]) -> Option<Counts> {
    Some(pairs.iter().map(|&(key, count)| (key.name().into(), count)).collect())
}

/// A group on a card of 1 GHz, with `shared` cycles in every version.
fn timed(name: &str, kind: Kind, shared: f64, versions: Vec<Option<Counts>>) -> TimedGroup {
    let (grid, block) = if kind == Kind::Latency { (1, 32) } else { (2 * MULTIPROCESSORS, 96) };
    let warps_in_turn = if kind == Kind::Latency { 1.0 } else { 6.0 };
    let versions = versions.into_iter().enumerate().map(|(index, counts)| {
        let price = |(name, count): (&String, &f64)| {
            count * truth(Key::among(&Key::ALL, name).unwrap(), kind)
        };
        let median_ns = warps_in_turn * (shared + counts.iter().flatten().map(price).sum::<f64>());
        Timing {
            name: format!("v{index}"),
            entry: None,
            costs: None,
            counts,
            median_ns,
            samples_ns: vec![median_ns],
        }
    });
    let (grid, block) = ([grid, 1, 1], [block, 1, 1]);
    TimedGroup {
        name: name.into(),
        kind,
        grid,
        block,
        error: None,
        method: <_>::default(),
        versions: versions.collect(),
    }
}

/// The real kit's probes, each off by up to `noise`.
fn probes(noise: f64) -> Vec<TimedGroup> {
    probes_on_a_card(noise, 7, |key| key)
}

/// On this card each key takes as long as its `twin` does in [`truth`].
fn probes_on_a_card(noise: f64, seed: u64, twin: impl Fn(Key) -> Key) -> Vec<TimedGroup> {
    let target = Target { arch: "sm_90".into(), sm: 90, ptx: 87, cuda: true };
    let mut random = Rng::with_seed(seed);
    let groups =
        probes::kit(&target, &<_>::default()).unwrap().manifest.groups.into_iter().map(|group| {
            let real = |(name, &count): (&String, &f64)| {
                (twin(Key::among(&Key::ALL, name).unwrap()).name().to_owned(), count)
            };
            let paid = group
                .versions
                .iter()
                .map(|it| Some(it.counts.as_ref()?.iter().map(real).collect()));
            let mut timed =
                timed(&group.name, group.kind, 50.0 + 100.0 * random.f64(), paid.collect());
            for (timing, version) in timed.versions.iter_mut().zip(group.versions) {
                timing.counts = version.counts;
                timing.median_ns *= 1.0 + noise * (2.0 * random.f64() - 1.0);
            }
            timed
        });
    groups.collect()
}

fn file(sm: u32, groups: Vec<TimedGroup>) -> (String, String) {
    let (name, driver) = ("Synthetic".into(), "none".into());
    let card = Card { name, driver, sm, multiprocessors: MULTIPROCESSORS, clock_khz: 1_000_000 };
    let mut measurements = Measurements::new(card, &Manifest::new("sm_75", Vec::new()));
    measurements.groups = groups;
    (format!("{sm}.json"), serde_json::to_string(&measurements).unwrap())
}

fn data(groups: Vec<TimedGroup>) -> Data {
    Data::parse(&[file(90, groups)], <_>::default()).unwrap()
}

#[test]
fn recovers_a_known_profile_from_noisy_probes() {
    let (data, base) = (data(probes(0.02)), Profile::for_sm(90));
    for (regime, kind) in [(Regime::Throughput, Kind::Throughput), (Regime::Latency, Kind::Latency)]
    {
        let fit = fit(&data, regime, &base).unwrap();
        let unit = fit.solution.unit;
        let unprobed = [Clone, CodeSize, LiveValue];
        for key in Key::ALL.into_iter().filter(|key| !unprobed.contains(key)) {
            let entry = fit.profile.get(key);
            let expected = truth(key, kind) / unit;
            assert!(
                (f64::from(entry.cost) - expected).abs() <= 1.0 + 0.04 * expected,
                "{key:?}\n{fit}"
            );
            assert!(entry.basis == Basis::Measured && entry.note.contains("Synthetic"), "{fit}");
        }
        assert_eq!(unprobed.map(|key| fit.profile.get(key)), unprobed.map(|key| base.get(key)));
        assert!(fit.to_string().contains("Not determined: clone stays 0"), "{fit}");
    }
}

#[test]
fn keys_that_always_go_together_are_not_determined() {
    let together = |times| counts(&[(LdParam, times), (LdParamIndexed, times), (Branch, 0.1)]);
    // The branch is the same in both versions, so it is unseen as well.
    let data = data(vec![
        timed("a", Kind::Throughput, 9.0, vec![together(3.0), together(80.0)]),
        timed("b", Kind::Throughput, 9.0, vec![counts(&[]), counts(&[(LdGlobal, 50.0)])]),
    ]);
    let fit = fit(&data, Regime::Throughput, &Profile::for_sm(90)).unwrap();
    assert_eq!(fit.solution.determined, [LdGlobal].into());
}

#[test]
fn a_key_lost_in_the_noise_is_not_determined() {
    let mut groups = probes(0.02);
    groups.push(timed("k", Kind::Throughput, 1e5, vec![counts(&[]), counts(&[(Clone, 1.0)])]));
    let data = data(groups);
    let report = fit(&data, Regime::Throughput, &Profile::for_sm(90)).unwrap().to_string();
    assert!(report.contains("clone stays 0, as the timings scatter too much"), "{report}");
}

#[test]
fn plans_that_tie_are_left_out() {
    let clone_is_fitted = |shared: f64, scatter: f64| {
        let mut kernel =
            timed("k", Kind::Kernel, shared, vec![counts(&[]), counts(&[(Clone, 10.0)])]);
        for version in &mut kernel.versions {
            version.samples_ns =
                [1.0 - scatter, 1.0, 1.0 + scatter].map(|it| it * version.median_ns).into();
        }
        let data = data([probes(0.0), vec![kernel]].concat());
        let fit = fit(&data, Regime::Throughput, &Profile::for_sm(90)).unwrap();
        let fitted = fit.solution.determined.contains(&Clone);
        assert_eq!(fit.to_string().contains("within noise"), !fitted, "{fit}");
        fitted
    };
    assert!(clone_is_fitted(200.0, 0.001));
    assert!(!clone_is_fitted(200.0, 0.1));
    assert!(!clone_is_fitted(20_000.0, 0.0));
}

#[test]
fn a_negative_cost_is_held_at_zero_and_shows_as_a_residual() {
    let versions = vec![counts(&[]), counts(&[(LdGlobal, 100.0)]), counts(&[(Select, 1e5)])];
    let mut group = timed("a", Kind::Throughput, 100.0, versions);
    group.versions[2].median_ns = 0.8 * group.versions[0].median_ns;
    let data = data(vec![group]);
    let fit = fit(&data, Regime::Throughput, &Profile::for_sm(90)).unwrap();
    assert_eq!(fit.profile.get(Select).cost, 0);
    assert!(fit.to_string().contains("worst +12.2%, `v0` of a"), "{fit}");
}

#[test]
fn choices_are_tried_on_kernels_that_the_fit_has_not_seen() {
    let kernel = |name, a, b| timed(name, Kind::Kernel, 100.0, vec![counts(&[a]), counts(&[b])]);
    let mut groups = probes(0.0);
    // The probes show that the built-in profile has this one wrong.
    groups.push(kernel("learnt", (LdGlobal, 10.0), (LdGeneric, 10.0)));
    groups.push(kernel("known", (LdGeneric, 10.0), (LdParam, 10.0)));
    // Only this kernel shows what a clone costs, so a model that has not seen it gets it wrong.
    groups.extend([(); 2].map(|()| kernel("unseen", (LdGeneric, 10.0), (Clone, 25.0))));
    let data = data(groups);
    let fit = fit(&data, Regime::Throughput, &Profile::for_sm(90)).unwrap();
    assert!(fit.solution.determined.contains(&Clone));
    assert!(fit.to_string().contains("chose the fastest in 2 of 4 (before: 1)"), "{fit}");
}

#[test]
fn bad_measurements_are_named() {
    let group = timed("a", Kind::Kernel, 1.0, vec![counts(&[(Select, 2.5)])]);
    let (name, text) = file(90, vec![group]);
    for (from, to, expected) in [
        ("\"version\":1", "\"version\":2", "reads version 1, not 2"),
        ("ptxsat-measurements", "ptxsat-kit", "found a ptxsat-kit file"),
        ("select", "selct", "did you mean `select`?"),
        ("2.5", "-2.5", "is not a count"),
        ("\"median_ns\":", "\"median_ns\":-", "`v0` of `a`: its time"),
        ("1000000", "0", "must be positive"),
        ("\"card\"", "\"cart\"", "missing field `card`"),
    ] {
        let error =
            Data::parse(&[(name.clone(), text.replace(from, to))], <_>::default()).err().unwrap();
        assert!(error.starts_with("90.json: ") && error.contains(expected), "{error}");
    }
    let mixed = Data::parse(&[file(90, vec![]), file(80, vec![])], <_>::default()).err().unwrap();
    assert!(mixed.contains("fit each target on its own"), "{mixed}");
    assert!(fit(&data(vec![]), Regime::Latency, &Profile::for_sm(90)).is_err());
}

#[test]
fn noise_does_not_put_nc_above_a_plain_load() {
    let mut held_back = 0;
    for seed in 0..12 {
        let twin = |key| if key == LdGlobalNc { LdGlobal } else { key };
        let data = data(probes_on_a_card(0.02, seed, twin));
        for regime in [Regime::Throughput, Regime::Latency] {
            let fit = fit(&data, regime, &Profile::for_sm(90)).unwrap();
            assert!(fit.profile.get(LdGlobalNc).cost < fit.profile.get(LdGlobal).cost, "{fit}");
            let cycles = |key| fit.solution.cycles[&key].value;
            if cycles(LdGlobalNc) > cycles(LdGlobal) {
                assert!(fit.to_string().contains("Order kept: ld_global_nc is moved"), "{fit}");
                held_back += 1;
            }
        }
    }
    assert!(held_back >= 6, "the noise must reverse some of the fits");
}

#[test]
fn a_real_difference_changes_the_order_and_is_reported() {
    assert!(truth(LdShared, Kind::Throughput) < truth(LdGlobal, Kind::Throughput));
    let twin = |key| match key {
        LdGlobalNc => LdGlobal,
        LdGlobal => LdShared,
        other => other,
    };
    let data = data(probes_on_a_card(0.02, 1, twin));
    let report = fit(&data, Regime::Throughput, &Profile::for_sm(90)).unwrap().to_string();
    assert!(report.contains("ld_global_nc is now dearer than ld_global: "), "{report}");
}

#[test]
fn a_key_that_is_not_determined_keeps_its_order_with_a_rival() {
    let versions = vec![counts(&[]), counts(&[(LdGlobal, 50.0)]), counts(&[(Select, 50.0)])];
    let data = data(vec![timed("a", Kind::Throughput, 9.0, versions)]);
    let fit = fit(&data, Regime::Throughput, &Profile::for_sm(90)).unwrap();
    let (plain, nc) = (fit.profile.get(LdGlobal), fit.profile.get(LdGlobalNc));
    assert!(plain.cost < 30, "{fit}");
    assert_eq!((nc.cost, nc.basis), (plain.cost - 1, Basis::Estimated));
}

/// Two plans of the kernel `k`. Every fit prefers the first, and the second takes `ratio` of its time.
fn rivals(ratio: f64) -> TimedGroup {
    let plans = vec![counts(&[(LdParam, 1.0)]), counts(&[(LdParam, 1.0), (LdLocal, 1.0)])];
    let mut group = timed("m.ll:k", Kind::Kernel, 1000.0, plans);
    group.versions[1].median_ns = ratio * group.versions[0].median_ns;
    for (version, branch) in group.versions.iter_mut().zip([12, 99]) {
        version.samples_ns = vec![version.median_ns];
        (version.entry, version.costs) =
            (Some("k".into()), Some([("branch".into(), branch)].into()));
    }
    group
}

#[test]
fn a_section_needs_a_gain_beyond_the_noise_that_no_other_run_denies() {
    let section = |kernels: Vec<TimedGroup>, expected: &str| {
        let data = data([probes(0.0), kernels].concat());
        let fit = fit(&data, Regime::Throughput, &Profile::for_sm(90)).unwrap();
        assert!(fit.to_string().contains(expected), "{fit}");
        fit.profile.sections.get("k").map(|section| section[&Branch].cost)
    };
    let gain = "m.ll:k gets a section of its own: `v1` took 10.0% less time than `v0`";
    assert_eq!(section(vec![rivals(0.9)], gain), Some(99));
    assert_eq!(section(vec![rivals(1.0), rivals(0.9), rivals(0.8)], gain), Some(99));
    assert_eq!(section(vec![rivals(0.995)], "within noise"), None);
    assert_eq!(section(vec![rivals(0.9), rivals(1.1)], "another timing of that symbol"), None);
    let mut old = rivals(0.9);
    old.versions.iter_mut().for_each(|version| version.costs = None);
    assert_eq!(section(vec![old], "its costs are not recorded"), None);
}

#[test]
fn a_section_gives_up_nc_only_for_more_than_the_probes_scatter() {
    let has_section = |noise, ratio| {
        let mut kernel = rivals(ratio);
        kernel.versions[0].counts = counts(&[(LdGlobalNc, 1.0)]);
        kernel.versions[1].counts = counts(&[(LdGlobal, 1.0)]);
        let twin = |key| if key == LdGlobalNc { LdGlobal } else { key };
        let data = data([probes_on_a_card(noise, 3, twin), vec![kernel]].concat());
        let fit = fit(&data, Regime::Throughput, &Profile::for_sm(90)).unwrap();
        fit.profile.sections.contains_key("k")
    };
    assert!(!has_section(0.02, 0.96));
    assert!(has_section(0.0, 0.96) && has_section(0.02, 0.85));
}

#[test]
fn one_kernels_time_does_not_set_a_cost_that_no_probe_measures() {
    let mut kernel = rivals(0.5);
    kernel.versions[0].counts = counts(&[(LdParam, 1.0), (CodeSize, 1.0)]);
    let (data, base) = (data([probes(0.0), vec![kernel]].concat()), Profile::for_sm(90));
    let fit = fit(&data, Regime::Throughput, &base).unwrap();
    assert!(fit.to_string().contains("code_size stays 1, as no probe measures it"), "{fit}");
    assert!(fit.profile.sections.contains_key("k"));
}
