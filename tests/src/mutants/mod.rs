//! Damaged classes, on each of which the verifier must say what HotSpot says.

mod code;
mod declarations;

use std::collections::BTreeMap;
use std::fmt;
use std::path::Path;

use anyhow::{Result, ensure};
use fastrand::Rng;
use regrind::codec::ClassFile;
use regrind::jar::Archive;
use regrind::verify::{Verdict, Verifier};
use regrind::{ClassPath, Version};

use crate::linker::{LINKED, link_each};

/// Damages the class in one place, unless it has no such place.
type Mutation = fn(&mut ClassFile, &mut Rng) -> Option<()>;

const MUTATIONS: [(&str, Mutation); 14] = [
    ("opcode", code::opcode),
    ("operand", code::operand),
    ("order", code::order),
    ("constant operand", code::constant),
    ("local", code::local),
    ("frame", code::frame),
    ("maxima", code::maxima),
    ("handler", code::handler),
    ("flag", declarations::flag),
    ("descriptor", declarations::descriptor),
    ("pool reference", declarations::pool_reference),
    ("supertype", declarations::supertype),
    ("version", declarations::version),
    ("byte", declarations::byte),
];

/// What became of the mutants of class version 51 and later.
#[derive(Debug, Default)]
pub struct Tally {
    /// How many drew each answer from HotSpot: `linked`, or the name of an error.
    pub answers: BTreeMap<String, usize>,
    /// How many needed a class that is absent or that only the JDK may define. They are in no other count.
    pub left_out: usize,
    /// Those on which the verifier says otherwise, or is undecided.
    pub disagreements: Vec<Disagreement>,
}

/// A mutant that the verifier and HotSpot judge differently.
#[derive(Debug)]
pub struct Disagreement {
    /// Which class was mutated and how, and the two answers.
    pub account: String,
    /// The mutant.
    pub bytes: Vec<u8>,
}

impl Tally {
    /// How many drew `answer`.
    pub fn count(&self, answer: &str) -> usize {
        self.answers.get(answer).copied().unwrap_or(0)
    }

    /// The share on which both agree.
    pub fn agreement(&self) -> f64 {
        1.0 - self.disagreements.len() as f64 / self.answers.values().sum::<usize>() as f64
    }

    /// Adds `count` mutants of the classes in `input`, a jar or a directory, as the JDK in `home` judges them.
    pub fn add(&mut self, home: &Path, input: &Path, count: usize, seed: u64) -> Result<()> {
        let mut rng = Rng::with_seed(seed);
        let originals = originals(home, input, count, &mut rng)?;
        ensure!(!originals.is_empty(), "no class of {} links", input.display());
        let mutants = std::iter::repeat_with(|| {
            let ((path, bytes), (kind, mutate)) = (rng.choice(&originals)?, rng.choice(MUTATIONS)?);
            let mut class = ClassFile::parse(bytes).ok()?;
            mutate(&mut class, &mut rng).filter(|()| class.version >= Version::JAVA_7)?;
            Some((format!("{path}, {kind}"), class.to_bytes().ok().filter(|mutant| mutant != bytes)?))
        });
        let (origins, mutants): (Vec<_>, Vec<_>) = mutants.flatten().take(count).unzip();

        let class_path = ClassPath::new().with(input).with(home);
        let verifier = Verifier::new(&class_path);
        for ((origin, answer), bytes) in origins.iter().zip(link_each(home, input, &mutants)).zip(mutants) {
            let name = answer.split(' ').next().unwrap_or_default();
            if ["NoClassDefFoundError", "SecurityException"].contains(&name) {
                self.left_out += 1;
                continue;
            }
            *self.answers.entry(name.into()).or_default() += 1;
            let ours = verifier.verify(&bytes)?;
            if ours.verdict() != if name == LINKED { Verdict::Valid } else { Verdict::Rejected } {
                let account = format!("{origin}\n  HotSpot: {answer}\n  regrind: {ours}");
                self.disagreements.push(Disagreement { account, bytes });
            }
        }
        Ok(())
    }
}

/// Some of the classes that link, with their paths. An older one is raised to version 51, if it links then too.
fn originals(home: &Path, input: &Path, count: usize, rng: &mut Rng) -> Result<Vec<(String, Vec<u8>)>> {
    let archive = Archive::open(input)?;
    let mut entries = Vec::from_iter(archive.entries().filter(|entry| entry.class_name().is_some()));
    rng.shuffle(&mut entries);
    let (mut paths, mut classes) = (Vec::new(), Vec::new());
    for entry in entries.into_iter().take(count.div_ceil(4)) {
        let mut class = ClassFile::parse(entry.read()?)?;
        class.version = class.version.max(Version::JAVA_7);
        paths.push(entry.path().to_owned());
        classes.push(class.to_bytes()?);
    }
    let links = link_each(home, input, &classes).into_iter().map(|answer| answer == LINKED);
    Ok(paths.into_iter().zip(classes).zip(links).filter_map(|(class, links)| links.then_some(class)).collect())
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.disagreements.iter().try_for_each(|disagreement| writeln!(f, "{}", disagreement.account))?;
        self.answers.iter().try_for_each(|(answer, count)| write!(f, "{count} {answer}, "))?;
        let (differing, percent) = (self.disagreements.len(), 100.0 * self.agreement());
        write!(f, "{} left out; {differing} disagreements, {percent:.3}% agreement", self.left_out)
    }
}

/// A number near `value`, or now and then any.
fn nudged(value: u16, rng: &mut Rng) -> u16 {
    if rng.u8(..16) == 0 { rng.u16(..) } else { value.wrapping_add_signed(rng.i16(-3..=3)) }
}
