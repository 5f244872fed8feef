//! Who meets whom on which arguments, and the tables that come of it.

use super::call::Code;
use super::column::{ARRAY_LEN, Column};
use super::contestants::{Contestant, LIBMVEC, Libraries, Subject};
use super::measure::{distance, least_error, rates, results};
use crate::report::{Entry, Row, Table};
use crate::set::Spread;
use anyhow::{Context, Result};
use kernlib_builtins::Accuracy;

/// Our levels, with the error in ULP that admits a peer to each.
pub const LEVELS: [(Accuracy, f64); 2] = [(Accuracy::Precise, 1.0), (Accuracy::Fast, 4.0)];
const SHORT: [usize; 4] = [1, 3, 17, 64];
const LONG: usize = 10_000_000;
/// What the results may differ by where glibc's scalar function judges them. Its gamma functions are several ULP off.
const SCALAR_ULP: f64 = 16.0;
const SCALAR: &str = "scalar glibc";

/// A part of the race.
#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Part {
    /// Each function's ordinary range, and its wide one.
    Ranges,
    /// Special arguments in 1% and in 50% of the lanes.
    Special,
    /// Arrays of 1, 3, 17 and 64 elements.
    Short,
    /// Arrays of ten million elements.
    Long,
    /// The 128-bit names on SSE4.2 without AVX2.
    Sse,
    /// The correctly rounded level.
    Exact,
}

/// The table that a row belongs in.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Class {
    Arrays,
    Abi,
    SpecialArrays,
    SpecialAbi,
    Short,
    Long,
    Gamma,
    OnlyScalar,
    Sse,
}

impl Class {
    /// Its title, and its peer.
    fn names(self) -> (&'static str, &'static str) {
        match self {
            Self::Arrays => ("arrays", "best peer"),
            Self::Abi => ("vector ABI", "best peer"),
            Self::SpecialArrays => ("arrays, special", "best peer"),
            Self::SpecialAbi => ("vector ABI, special", "best peer"),
            Self::Short => ("arrays of 1 to 64", "best peer"),
            Self::Long => ("arrays of ten million", "best peer"),
            Self::Gamma => ("gamma functions", SCALAR),
            Self::OnlyScalar => ("arrays with no vector peer", SCALAR),
            Self::Sse => ("128-bit names", LIBMVEC),
        }
    }
}

/// A peer, and its stated or measured error in ULP.
#[derive(Clone)]
struct Peer {
    name: String,
    code: Code,
    ulp: f64,
}

/// One of our ways in, and so a row.
struct Ours {
    class: Class,
    level: Accuracy,
    ulp: f64,
    code: Code,
    /// The peer that it meets, if not the best of its bound.
    only: Option<&'static str>,
}

/// A function with its peers.
struct Field<'a> {
    subject: &'a Subject,
    peers: Vec<Peer>,
    scalar: Option<Peer>,
    /// What all results are compared with: SVML's most accurate form, or else glibc's scalar function.
    judge: Peer,
}

/// The races on one instruction set.
pub struct Race<'a> {
    libraries: &'a Libraries,
    fields: Vec<Field<'a>>,
    rounds: u32,
    verbose: bool,
}

impl<'a> Race<'a> {
    pub fn new(libraries: &'a Libraries, subjects: &'a [Subject], rounds: u32, verbose: bool) -> Result<Self> {
        let mut fields = Vec::new();
        for subject in subjects {
            let scalar = libraries.scalar(subject).map(Code::Scalar);
            let scalar = scalar.map(|code| Peer { name: SCALAR.to_owned(), code, ulp: SCALAR_ULP });
            let found = libraries.peers(subject);
            let peer = |Contestant { name, stated_ulp, code }: Contestant| {
                let ulp = stated_ulp.map_or_else(|| least_error(subject, code, found[0].code), Ok)?;
                Ok(Peer { name, code, ulp })
            };
            let peers = found.iter().cloned().map(peer).collect::<Result<Vec<_>>>()?;
            let svml = peers.first().filter(|peer| peer.name.starts_with("SVML"));
            match svml.or(scalar.as_ref()).or(peers.first()).cloned() {
                Some(judge) => fields.push(Field { subject, peers, scalar, judge }),
                None if libraries.isa.bits == 128 => {}
                None => eprintln!("no peer has {} of {}", subject.name(), subject.float()),
            }
        }
        Ok(Self { libraries, fields, rounds, verbose })
    }

    /// One pass over the parts that are chosen.
    pub fn tables(&self, is_chosen: impl Fn(Part) -> bool) -> Result<Vec<Table>> {
        let mut rows = Vec::new();
        for field in &self.fields {
            for spread in field.subject.function.spreads(field.subject.format) {
                let parts = if spread.is_special() { &[Part::Special][..] } else { &[Part::Ranges, Part::Sse] };
                for &part in parts.iter().filter(|&&part| is_chosen(part)) {
                    rows.extend(self.heat(field, part, spread, ARRAY_LEN)?);
                }
            }
            let lengths = SHORT.map(|len| (Part::Short, len)).into_iter().chain([(Part::Long, LONG)]);
            for (part, len) in lengths.filter(|&(part, _)| is_chosen(part)) {
                rows.extend(self.heat(field, part, Spread::Ordinary, len)?);
            }
        }
        let mut tables = Vec::new();
        while let Some(class) = rows.iter().map(|&(class, _)| class).min() {
            let rows = rows.extract_if(.., |(other, _)| *other == class).map(|(_, row)| row).collect();
            let (title, peer) = class.names();
            let title = format!("{}, {title}: billions of elements a second", self.libraries.isa.ours);
            tables.extend(Table::new(&title, peer, &["kernlib"], rows));
        }
        Ok(tables)
    }

    /// Our ways into a function that `part` races.
    fn ours(&self, field: &Field, part: Part) -> Result<Vec<Ours>> {
        let (subject, libraries) = (field.subject, self.libraries);
        let mut all = Vec::new();
        for (level, ulp) in LEVELS.into_iter().filter(|&(level, _)| subject.has(level)) {
            let mut add =
                |class, code: Option<Code>, only| all.extend(code.map(|code| Ours { class, level, ulp, code, only }));
            let on_arrays = Some(libraries.on_arrays(subject, level)?);
            let as_libmvec = libraries.as_libmvec(subject).filter(|_| level == Accuracy::Fast);
            let (arrays, abi) = match part {
                Part::Ranges => (Class::Arrays, Some(Class::Abi)),
                Part::Special => (Class::SpecialArrays, Some(Class::SpecialAbi)),
                Part::Short => (Class::Short, None),
                Part::Long => (Class::Long, None),
                Part::Sse | Part::Exact => {
                    add(Class::Sse, as_libmvec, Some(LIBMVEC));
                    continue;
                }
            };
            if !field.peers.is_empty() {
                add(arrays, on_arrays, None);
            }
            if part == Part::Ranges && subject.name().contains("gamma") {
                add(Class::Gamma, on_arrays, Some(SCALAR));
            } else if field.peers.is_empty() && abi.is_some() {
                add(Class::OnlyScalar, on_arrays, Some(SCALAR));
            }
            match abi {
                // Its two conventions cost so differently that each name meets its like.
                Some(abi) if subject.name() == "sincos" => {
                    add(abi, libraries.as_svml(subject, level), None);
                    add(abi, as_libmvec, Some(LIBMVEC));
                }
                Some(abi) => add(abi, as_libmvec.or(libraries.as_svml(subject, level)), None),
                None => {}
            }
        }
        Ok(all)
    }

    /// The peers that could win a row of `ours` on arrays of `len` elements.
    fn rivals(&self, field: &Field, ours: &[Ours], len: usize) -> Vec<Peer> {
        let all = field.peers.iter().chain(&field.scalar);
        let mut peers: Vec<Peer> = all.filter(|peer| ours.iter().any(|ours| ours.meets(peer))).cloned().collect();
        if len == LONG {
            // One that is far behind in the cache takes seconds here.
            let inputs = field.subject.inputs(Spread::Ordinary, ARRAY_LEN);
            let rates =
                self.rates(field.subject, &Vec::from_iter(peers.iter().map(|peer| peer.code)), &inputs, ARRAY_LEN);
            let best = |ulp| {
                peers.iter().zip(&rates).filter(|(peer, _)| peer.ulp <= ulp).map(|(_, &rate)| rate).fold(0.0, f64::max)
            };
            let is_near = |(peer, rate): &(&Peer, &f64)| **rate >= 0.7 * best(peer.ulp.max(1.0));
            peers = peers.iter().zip(&rates).filter(is_near).map(|(peer, _)| peer.clone()).collect();
        } else if !(len * field.subject.format.bits() as usize).is_multiple_of(self.libraries.isa.bits) {
            // The crates' loops take whole registers only. The others end as a compiler's loop does, or in a buffer.
            peers.retain(|peer| !matches!(peer.code, Code::Arrays(_)));
            let then_scalar = |peer: &Peer| match (peer.code, field.scalar.as_ref()?.code) {
                (Code::Registers { address, bits, pair, .. }, Code::Scalar(scalar)) => Some(Peer {
                    name: format!("{} and {SCALAR}", peer.name),
                    code: Code::Registers { address, bits, pair, scalar: Some(scalar) },
                    ulp: peer.ulp,
                }),
                _ => None,
            };
            peers.extend(Vec::from_iter(peers.iter().filter_map(then_scalar)));
        }
        peers
    }

    fn rates(&self, subject: &Subject, codes: &[Code], inputs: &[Column], len: usize) -> Vec<f64> {
        let mut outputs = subject.outputs(inputs[0].len());
        // No contestant should pay for the first touch of the pages.
        outputs.iter_mut().for_each(|column| column.bytes_mut().fill(1));
        let mut work = subject.work(inputs, &mut outputs, len);
        let rounds = if len == LONG { self.rounds.div_ceil(10) } else { self.rounds };
        // SAFETY: the columns are the subject's, as is the code, and the processor has its instruction set.
        rates(codes.len(), rounds, work.elements(), |index| unsafe { work.run(codes[index]) })
    }

    /// Times all contestants on the same arguments, and gives a row for each of ours.
    fn heat(&self, field: &Field, part: Part, spread: Spread, len: usize) -> Result<Vec<(Class, Row)>> {
        let (subject, ours) = (field.subject, self.ours(field, part)?);
        if ours.is_empty() {
            return Ok(Vec::new());
        }
        let peers = self.rivals(field, &ours, len);
        let codes = Vec::from_iter(peers.iter().map(|peer| peer.code).chain(ours.iter().map(|ours| ours.code)));
        let inputs = subject.inputs(spread, ARRAY_LEN);
        let rates = if len == LONG {
            self.rates(subject, &codes, &Vec::from_iter(inputs.iter().map(|column| column.repeated(len))), len)
        } else {
            self.rates(subject, &codes, &inputs, len)
        };

        let checked = len.min(ARRAY_LEN);
        let expected = results(subject, field.judge.code, &inputs, ARRAY_LEN);
        let off = |&code| {
            distance(&results(subject, code, &inputs, checked), &expected, &inputs, ARRAY_LEN / checked * checked)
        };
        let distances = Vec::from_iter(codes.iter().map(off));
        let agrees = |index: usize, ulp: f64| distances[index] <= ulp + field.judge.ulp.max(1.0);
        let case = if len == ARRAY_LEN { spread.to_string() } else { format!("{len} long") };
        if self.verbose {
            eprintln!("{} {} {} {case}", self.libraries.isa.ours, subject.name(), subject.float());
            for ((peer, rate), steps) in peers.iter().zip(&rates).zip(&distances) {
                let Peer { name, ulp, .. } = peer;
                eprintln!(
                    "    {name:28} {rate:6.2} a nanosecond, within {ulp:.1e} ULP, {steps:.0e} from {}",
                    field.judge.name
                );
            }
        }

        let row = |(ours, index): (&Ours, usize)| {
            // A crate states no bound, and so must be right on these very arguments.
            let is_rival = |&peer: &usize| {
                ours.meets(&peers[peer]) && (!matches!(peers[peer].code, Code::Arrays(_)) || agrees(peer, ours.ulp))
            };
            let best = (0..peers.len()).filter(is_rival).max_by(|&a, &b| rates[a].total_cmp(&rates[b]));
            let label = format!("{} ({}, {}, {case}", subject.name(), subject.float(), ours.level.name());
            let best = best.with_context(|| format!("no peer meets the bound of {label})"))?;
            let entries = vec![Entry { rate: rates[index], agrees: agrees(index, ours.ulp) }];
            let name = format!("{label}, {})", peers[best].name);
            Ok((ours.class, Row { name, peer_rate: rates[best], entries }))
        };
        ours.iter().zip(peers.len()..).map(row).collect()
    }
}

impl Ours {
    fn meets(&self, peer: &Peer) -> bool {
        self.only.map_or(peer.ulp <= self.ulp, |only| peer.name == only)
    }
}
