//! Turns the description of an argument or a buffer into its bytes.

use fastrand::Rng;

use crate::format::manifest::{Contents, Fill};

/// `addresses` are those of the launch's buffers. The contents must have been validated.
pub fn bytes(contents: &Contents, addresses: &[u64]) -> Vec<u8> {
    let size = contents.size;
    let mut bytes = vec![0; size];
    let mut fill = |width: usize, value: &mut dyn FnMut(u64) -> u64| {
        for (index, element) in bytes.chunks_mut(width).enumerate() {
            let value = value((index * width) as u64);
            element.copy_from_slice(&value.to_le_bytes()[..element.len()]);
        }
    };
    match contents.fill {
        Fill::Zero => {}
        Fill::Integers { seed, width, max } => {
            let mut random = Rng::with_seed(seed);
            fill(width, &mut |_| random.u64(0..=max));
        }
        Fill::Floats { seed, width } => {
            let mut random = Rng::with_seed(seed);
            fill(width, &mut |_| match width {
                4 => random.f32().to_bits().into(),
                _ => random.f64().to_bits(),
            });
        }
        Fill::Ring { stride } => fill(4, &mut |offset| (offset + u64::from(stride)) % size as u64),
        Fill::Repeat(ref pattern) => {
            bytes.chunks_mut(pattern.len()).for_each(|it| it.copy_from_slice(&pattern[..it.len()]));
        }
    }
    for patch in &contents.patches {
        bytes[patch.offset..][..patch.bytes.len()].copy_from_slice(&patch.bytes);
    }
    for slot in &contents.pointers {
        let address = addresses[slot.buffer] + slot.target as u64;
        for offset in (slot.offset..=size - 8).step_by(slot.every.unwrap_or(size)) {
            bytes[offset..][..8].copy_from_slice(&address.to_le_bytes());
        }
    }
    bytes
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn words(contents: Value) -> Vec<u32> {
        let bytes = bytes(&serde_json::from_value(contents).unwrap(), &[0x7_0000_0100]);
        bytes.chunks(4).map(|word| u32::from_le_bytes(word.try_into().unwrap())).collect()
    }

    #[test]
    fn pointers_go_over_patches_over_the_fill() {
        let contents = json!({
            "size": 32,
            "fill": { "ring": { "stride": 36 } },
            "patches": [{ "offset": 4, "bytes": [9, 0, 0, 0, 9] }],
            "pointers": [{ "offset": 8, "buffer": 0, "target": 1, "every": 12 }],
        });
        assert_eq!(words(contents), [4, 9, 0x101, 7, 20, 0x101, 7, 0]);
    }

    #[test]
    fn a_pattern_is_shortened_and_repeated() {
        let fill = Fill::repeating(&[1, 0, 2, 1, 0, 2, 1, 0, 2, 1, 0, 2]);
        assert_eq!(json!(fill), json!({ "repeat": "010002" }));
        assert_eq!(words(json!({ "size": 8, "fill": fill })), [0x0102_0001, 0x0001_0200]);
    }

    #[test]
    fn random_fills_follow_their_seed_and_range() {
        let integers = |seed: u64| {
            let fill = json!({ "integers": { "seed": seed, "width": 4, "max": 5 } });
            words(json!({ "size": 400, "fill": fill }))
        };
        assert_eq!(integers(1), integers(1));
        assert_ne!(integers(1), integers(2));
        assert_eq!(integers(1).into_iter().max(), Some(5));

        let floats = words(json!({ "size": 400, "fill": { "floats": { "seed": 1, "width": 4 } } }));
        let sum: f32 = floats.into_iter().map(f32::from_bits).sum();
        assert!((40.0..60.0).contains(&sum), "{sum}");
    }
}
