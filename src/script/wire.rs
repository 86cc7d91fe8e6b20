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

/// The first word of a reply to a request that succeeded.
const SUCCEEDED: u32 = 0;
/// The first word of a reply to a request that failed. The reply's bytes give the reason.
const FAILED: u32 = 1;
/// The first word of a reply to a request that the user interrupted.
const INTERRUPTED: u32 = 2;

/// One request from a script's `golly` module to the program that holds its boards.
pub struct ScriptRequest<'a> {
    /// What is asked for, such as `run` or `putcells`.
    pub name: &'a str,
    /// The arguments that fit in 64 bits, such as a rectangle or a cell list.
    pub numbers: &'a [i64],
    /// The argument that is not a 64-bit number, such as a rule, a path or a number of any size in decimal. It may be
    /// empty.
    pub text: &'a str,
}

/// The answer to a [`ScriptRequest`]. The default is an empty reply, for a request that has nothing to return.
#[derive(Default)]
pub struct ScriptReply {
    /// Results that fit in 64 bits, such as a cell list.
    pub numbers: Vec<i64>,
    /// The result as UTF-8 text, in which numbers of any size are decimal. For a `tile` request, it is one byte for
    /// each cell's state.
    pub bytes: Vec<u8>,
}

impl ScriptRequest<'_> {
    /// The name of the request that a script sends once it has received a signal such as Ctrl-C. An interruption that
    /// has not been reported yet is then dropped, since the script already knows of it.
    pub const RESUME: &'static str = "resume";

    /// The request's numbers as an array. Fails unless there are exactly `N` of them.
    pub(crate) fn exactly<const N: usize>(&self) -> Result<[i64; N], ScriptError> {
        self.numbers.try_into().map_err(|_| ScriptError::new(format!("expected {N} numbers")))
    }

    /// The rectangle that the request's first four numbers give: x, y, width and height. Fails if it is empty or too
    /// large.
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

/// Reads a script's requests from a stream, and writes the replies. When a request that wants no reply fails, later
/// requests are skipped up to the next that wants a reply, which is answered with that error.
#[derive(Default)]
pub struct Answerer {
    /// The error of a request that wanted no reply, held until a later request wants a reply and can be given it.
    failure: Option<ScriptError>,
    /// A buffer for each request's numbers, which is reused.
    numbers: Vec<i64>,
    /// A buffer for each request's name and text, which is reused.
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
        // If a request that wants no reply fails, keep its error for the next request that does want a reply. The
        // message is prefixed, only once, with "earlier" and the name of the failed request.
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

/// Writes and flushes one reply: a header of `flag` (`SUCCEEDED`, `FAILED` or `INTERRUPTED`) and the two lengths, then
/// the numbers, then the bytes.
fn write_reply(output: &mut impl Write, flag: u32, reply: &ScriptReply) -> io::Result<()> {
    let number_count = u32::try_from(reply.numbers.len()).map_err(io::Error::other)?;
    let byte_count = u32::try_from(reply.bytes.len()).map_err(io::Error::other)?;
    output.write_all(bytemuck::bytes_of(&[flag, number_count, byte_count]))?;
    output.write_all(bytemuck::cast_slice(&reply.numbers))?;
    output.write_all(&reply.bytes)?;
    output.flush()
}
