//! The script protocol: what passes between the `golly` module and its host. `python/golly/_link.py` is the other end.
//!
//! It is a remote procedure call over a byte stream, in length-prefixed messages. Both ends are on one machine, so all
//! numbers are in that machine's byte order.
//!
//! ```text
//! | flag: u32 | n: u32 | m: u32 | n numbers, each an i64 | m bytes |
//! ```
//!
//! A request's bytes are its name, a zero byte and its text, and its flag says whether it wants a reply. A reply's flag
//! says how the request failed, if it did, and its bytes then hold any reason.
//!
//! A round trip between processes is slow, so requests are pipelined: most want no reply, and many travel together.
//! They are carried out in order. When one that wants no reply fails, its error is held, and later requests are skipped
//! up to the next one that does want a reply, which gets that error. So no request acts on a board that an unreported
//! failure has left. A held interruption is dropped by a `resume` request, so that the script can still tidy up.

use std::io::{self, Read, Write};

use glidefield_model::{Point, Rect};

use super::ScriptError;

/// The flags of a reply.
const SUCCEEDED: u32 = 0;
const FAILED: u32 = 1;
const INTERRUPTED: u32 = 2;

/// One thing that the `golly` module asks of its host.
pub struct ScriptRequest<'a> {
    /// What is asked for, such as `run` or `putcells`.
    pub name: &'a str,
    /// The arguments that fit in 64 bits, such as a rectangle or a cell list.
    pub numbers: &'a [i64],
    /// Any other argument, such as a rule, a path or a number of any size in decimal. It may be empty.
    pub text: &'a str,
}

/// The answer to a [`ScriptRequest`]. The default is empty, for one that has nothing to return.
#[derive(Default)]
pub struct ScriptReply {
    /// Results that fit in 64 bits, such as a cell list.
    pub numbers: Vec<i64>,
    /// Text in UTF-8, which numbers of any size are sent as; or for a tile, the state of each cell.
    pub bytes: Vec<u8>,
}

impl ScriptRequest<'_> {
    /// The name of the request that marks where a script heard of a signal. An interruption held from before it is
    /// dropped, since the script already knows of that.
    pub const RESUME: &'static str = "resume";

    /// The numbers, if there are exactly `N`.
    pub(crate) fn exactly<const N: usize>(&self) -> Result<[i64; N], ScriptError> {
        self.numbers.try_into().map_err(|_| ScriptError::new(format!("expected {N} numbers")))
    }

    /// The rectangle of the first four numbers: x, y, width and height.
    pub fn rect(&self) -> Result<Rect, ScriptError> {
        let rect = self.numbers.first_chunk().and_then(|&[x, y, width, height]| {
            Rect::sized(Point::new(x, y), width.try_into().ok()?, height.try_into().ok()?)
        });
        rect.ok_or_else(|| ScriptError::new("a rectangle is [x, y, width, height], at least 1 by 1 and within 64 bits"))
    }
}

impl From<Vec<i64>> for ScriptReply {
    fn from(numbers: Vec<i64>) -> Self {
        Self { numbers, bytes: Vec::new() }
    }
}

impl From<String> for ScriptReply {
    fn from(text: String) -> Self {
        Self { numbers: Vec::new(), bytes: text.into() }
    }
}

/// Answers a stream of requests. When one that wants no reply fails, the rest are skipped up to one that does.
#[derive(Default)]
pub struct Answerer {
    /// The error of a request that wanted no reply, held for the next that wants one.
    failure: Option<ScriptError>,
    numbers: Vec<i64>,
    bytes: Vec<u8>,
}

impl Answerer {
    /// Reads one request from `input`, passes it to `serve`, and writes any reply to `output`. Returns `false` if the
    /// input has ended.
    pub fn answer(
        &mut self,
        input: &mut impl Read,
        output: &mut impl Write,
        serve: impl FnOnce(&ScriptRequest<'_>) -> Result<ScriptReply, ScriptError>,
    ) -> io::Result<bool> {
        let mut header = [0u32; 3];
        match input.read_exact(bytemuck::bytes_of_mut(&mut header)) {
            Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => return Ok(false),
            other => other?,
        }
        let [flag, numbers, bytes] = header.map(|word| word as usize);
        let wants_reply = flag != 0;
        if !glidefield_process::machine::has_room(8 * numbers as u64 + bytes as u64) {
            return Err(io::ErrorKind::OutOfMemory.into());
        }
        self.numbers.resize(numbers, 0);
        self.bytes.resize(bytes, 0);
        input.read_exact(bytemuck::cast_slice_mut(&mut self.numbers))?;
        input.read_exact(&mut self.bytes)?;
        let text = String::from_utf8_lossy(&self.bytes);
        let (name, text) = text.split_once('\0').unwrap_or((&text, ""));
        let request = ScriptRequest { name, numbers: &self.numbers, text };
        if name == ScriptRequest::RESUME {
            self.failure.take_if(|failure| *failure == ScriptError::Interrupted);
        }
        let outcome = match self.failure.take() {
            Some(failure) => Err(failure),
            None => serve(&request),
        };
        let (flag, reply) = match outcome {
            Err(ScriptError::Failed(why)) if !wants_reply && !why.starts_with("earlier, ") => {
                self.failure = Some(ScriptError::Failed(format!("earlier, {name}: {why}")));
                return Ok(true);
            }
            outcome if !wants_reply => {
                self.failure = outcome.err();
                return Ok(true);
            }
            Ok(reply) => (SUCCEEDED, reply),
            Err(ScriptError::Failed(why)) => (FAILED, why.into()),
            Err(ScriptError::Interrupted) => (INTERRUPTED, ScriptReply::default()),
        };
        write_reply(output, flag, &reply)?;
        Ok(true)
    }
}

fn write_reply(output: &mut impl Write, flag: u32, reply: &ScriptReply) -> io::Result<()> {
    let number_count = u32::try_from(reply.numbers.len()).map_err(io::Error::other)?;
    let byte_count = u32::try_from(reply.bytes.len()).map_err(io::Error::other)?;
    output.write_all(bytemuck::bytes_of(&[flag, number_count, byte_count]))?;
    output.write_all(bytemuck::cast_slice(&reply.numbers))?;
    output.write_all(&reply.bytes)?;
    output.flush()
}
