//! The script protocol: what passes between a binding and its host. `python/golly/_link.py` has its own copy of the
//! binding's end.
//!
//! It is a remote procedure call over a byte stream, in length-prefixed messages. Both ends are on one machine, so all
//! numbers are in that machine's byte order.
//!
//! ```text
//! | flag: u32 | n: u32 | m: u32 | n numbers, each an i64 | m bytes |
//! ```
//!
//! A request's bytes are its name and then its texts, each after a zero byte, and its flag says whether it wants a
//! reply. A reply's flag says what kind it is, or how the request failed.
//!
//! A round trip between processes is slow, so requests are pipelined: many want no reply, and travel together.
//! They are carried out in order. When one that wants no reply fails, its error is held, and later requests are skipped
//! up to the next one that does want a reply, which gets that error. So no request acts on a board that an unreported
//! failure has left. A held interruption is dropped by a `_resume` request, so that the script can still tidy up.

use std::io::{self, Read, Write};

use crate::{Reply, Request, ScriptError};

// The flags of a reply: one for each `ScriptError`, and one for each kind of `Reply`.
const FAILED: u32 = 0;
const INTERRUPTED: u32 = 1;
const CANCELLED: u32 = 2;
const NOTHING: u32 = 3;
const FLAG: u32 = 4;
const INTEGERS: u32 = 5;
const LIST: u32 = 6;
const TEXT: u32 = 7;
const TEXTS: u32 = 8;
const JSON: u32 = 9;
const STATES: u32 = 10;

/// A request as it travels, before it is [decoded](Request::decode).
pub struct Message<'a> {
    /// What is asked for, such as `run` or `putcells`.
    pub name: &'a str,
    /// The arguments that are numbers or lists, in order.
    pub numbers: &'a [i64],
    /// The other arguments in order, each after a zero byte.
    pub texts: &'a str,
}

impl Message<'_> {
    /// Writes the request, without flushing it.
    pub fn write(&self, output: &mut impl Write, wants_reply: bool) -> io::Result<()> {
        write_frame(output, wants_reply.into(), self.numbers, [self.name, self.texts].concat().as_bytes())
    }

    /// The message with which the script sees this request fail for the reason `why`.
    pub fn blame(&self, why: &str) -> String {
        format!("{} error: {why}", self.name.trim_start_matches('_'))
    }
}

/// The parts of one request or reply.
#[derive(Default)]
struct Frame {
    flag: u32,
    numbers: Vec<i64>,
    bytes: Vec<u8>,
}

impl Frame {
    /// Reads the next frame into this one's buffers. Returns `false` if the input has ended.
    fn read(&mut self, input: &mut impl Read) -> io::Result<bool> {
        let mut header = [0u32; 3];
        match input.read_exact(bytemuck::bytes_of_mut(&mut header)) {
            Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => return Ok(false),
            other => other?,
        }
        let [flag, numbers, bytes] = header;
        if !glidefield_process::machine::has_room(8 * u64::from(numbers) + u64::from(bytes)) {
            return Err(io::ErrorKind::OutOfMemory.into());
        }
        self.flag = flag;
        self.numbers.resize(numbers as usize, 0);
        self.bytes.resize(bytes as usize, 0);
        input.read_exact(bytemuck::cast_slice_mut(&mut self.numbers))?;
        input.read_exact(&mut self.bytes)?;
        Ok(true)
    }
}

fn write_frame(output: &mut impl Write, flag: u32, numbers: &[i64], bytes: &[u8]) -> io::Result<()> {
    let number_count = u32::try_from(numbers.len()).map_err(io::Error::other)?;
    let byte_count = u32::try_from(bytes.len()).map_err(io::Error::other)?;
    output.write_all(bytemuck::bytes_of(&[flag, number_count, byte_count]))?;
    output.write_all(bytemuck::cast_slice(numbers))?;
    output.write_all(bytes)
}

fn write_reply(output: &mut impl Write, outcome: &Result<Reply, ScriptError>) -> io::Result<()> {
    match outcome {
        Err(ScriptError::Failed(why)) => write_frame(output, FAILED, &[], why.as_bytes()),
        Err(ScriptError::Interrupted) => write_frame(output, INTERRUPTED, &[], &[]),
        Err(ScriptError::Cancelled) => write_frame(output, CANCELLED, &[], &[]),
        Ok(Reply::Nothing) => write_frame(output, NOTHING, &[], &[]),
        Ok(Reply::Flag(flag)) => write_frame(output, FLAG, &[(*flag).into()], &[]),
        Ok(Reply::Integers(numbers)) => write_frame(output, INTEGERS, numbers, &[]),
        Ok(Reply::List(numbers)) => write_frame(output, LIST, numbers, &[]),
        Ok(Reply::Text(text)) => write_frame(output, TEXT, &[], text.as_bytes()),
        Ok(Reply::Texts(texts)) => write_frame(output, TEXTS, &[], texts.join("\0").as_bytes()),
        Ok(Reply::Json(value)) => write_frame(output, JSON, &[], value.to_string().as_bytes()),
        Ok(Reply::States(states)) => write_frame(output, STATES, &[], states),
    }?;
    output.flush()
}

/// Reads one reply, at the binding's end. The outer error is that of the stream.
pub fn read_reply(input: &mut impl Read) -> io::Result<Result<Reply, ScriptError>> {
    let mut frame = Frame::default();
    if !frame.read(input)? {
        return Err(io::ErrorKind::UnexpectedEof.into());
    }
    let Frame { flag, numbers, bytes } = frame;
    let text = || String::from_utf8_lossy(&bytes).into_owned();
    Ok(match flag {
        FAILED => Err(ScriptError::Failed(text())),
        INTERRUPTED => Err(ScriptError::Interrupted),
        CANCELLED => Err(ScriptError::Cancelled),
        NOTHING => Ok(Reply::Nothing),
        FLAG => Ok(Reply::Flag(numbers == [1])),
        INTEGERS => Ok(Reply::Integers(numbers)),
        LIST => Ok(Reply::List(numbers)),
        TEXT => Ok(Reply::Text(text())),
        TEXTS => Ok(Reply::Texts(text().split('\0').map(str::to_owned).collect())),
        JSON => Ok(Reply::Json(serde_json::from_slice(&bytes)?)),
        STATES => Ok(Reply::States(bytes)),
        _ => return Err(io::ErrorKind::InvalidData.into()),
    })
}

/// Reads a script's requests from a stream, and writes the replies.
#[derive(Default)]
pub struct Answerer {
    /// The error of a request that wanted no reply, held until a later request wants a reply and can be given it.
    failure: Option<ScriptError>,
    /// The latest request, whose buffers are reused.
    frame: Frame,
}

impl Answerer {
    /// Reads one request from `input`, passes it to `serve`, and writes any reply to `output`. Returns `false` if the
    /// input has ended.
    pub fn answer(
        &mut self,
        input: &mut impl Read,
        output: &mut impl Write,
        serve: impl FnOnce(Request<'_>) -> Result<Reply, ScriptError>,
    ) -> io::Result<bool> {
        if !self.frame.read(input)? {
            return Ok(false);
        }
        let wants_reply = self.frame.flag != 0;
        let text = String::from_utf8_lossy(&self.frame.bytes);
        let (name, texts) = text.split_at(text.find('\0').unwrap_or(text.len()));
        let message = Message { name, numbers: &self.frame.numbers, texts };
        let request = Request::decode(&message);
        if matches!(request, Ok(Request::Resume)) {
            self.failure.take_if(|failure| *failure == ScriptError::Interrupted);
        }
        // The link's own requests are never skipped, and leave any held error for the next.
        if let Ok(request @ (Request::Resume | Request::Leave)) = request {
            drop(serve(request));
            return Ok(true);
        }
        let outcome = match self.failure.take() {
            Some(failure) => Err(failure),
            None => request.and_then(serve).map_err(|error| match error {
                ScriptError::Failed(why) if wants_reply => ScriptError::Failed(message.blame(&why)),
                ScriptError::Failed(why) => ScriptError::Failed(format!("earlier, {}", message.blame(&why))),
                other => other,
            }),
        };
        if wants_reply {
            write_reply(output, &outcome)?;
        } else {
            self.failure = outcome.err();
        }
        Ok(true)
    }
}
