//! The `golly` function, and the table of functions that it returns.
//!
//! Scripts expect every error to be a string, which mlua's own are not. So each function is a C closure around a Rust
//! one. That returns `true` and the results, or `false` and a message, which the closure then raises.

use std::cell::{Cell, RefCell};
use std::ffi::c_int;
use std::path::Path;
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use glidefield_script::wire::Message;
use glidefield_script::{Effect, Language, Reply, Request, ScriptError, Signature};
use mlua::{Function, IntoLua, IntoLuaMulti, Lua, MultiValue, Value, ffi};

use crate::link::{HAS_UNTOLD_STOP, Link};
use crate::tiles::{Cache, Grid, SIDE, Tile, corner_of};
use crate::values::{self, Encoded};

/// The error that ends a script quietly. Scripts look for these very words, which are Golly's.
const ABORT: &str = "GOLLY: ABORT SCRIPT";

thread_local! {
    /// It is not part of the `Binding`, so that `setcell` and `getcell` reach it with no call into Lua.
    static CACHE: RefCell<Cache> = RefCell::default();
}

/// Why a function raises an error.
enum Raised {
    /// A mistake in the call. The script's file and line are put before this message.
    Mistake(String),
    /// A message to raise as it is.
    Verbatim(String),
}

impl From<mlua::Error> for Raised {
    fn from(error: mlua::Error) -> Self {
        match error {
            mlua::Error::RuntimeError(sentence) => Self::Mistake(sentence),
            other => Self::Mistake(other.to_string()),
        }
    }
}

struct Binding {
    link: &'static Link,
    /// Whether every function raises `ABORT`, as they do from a stop until the script calls `continue`.
    is_aborted: Cell<bool>,
    /// The error that the script has caught and passed to `continue`, to be reported when it ends.
    caught: RefCell<String>,
}

impl Binding {
    fn abort(&self) -> Raised {
        self.is_aborted.set(true);
        // A stop drops the requests that were on their way, so what is known may never have come true.
        self.link.request(&Message { name: "_sync", numbers: &[], texts: "" }, false).ok();
        CACHE.take();
        HAS_UNTOLD_STOP.store(false, Relaxed);
        Raised::Verbatim(ABORT.into())
    }

    fn check_not_aborted(&self) -> Result<(), Raised> {
        if self.is_aborted.get() || self.link.has_untold_stop() {
            return Err(self.abort());
        }
        Ok(())
    }

    fn request(&self, message: &Message<'_>, waits: bool) -> Result<Reply, Raised> {
        self.link.request(message, waits).map_err(|error| match error {
            ScriptError::Failed(why) => {
                CACHE.take();
                Raised::Mistake(why)
            }
            // As in Golly, a script that catches this can go on without calling `continue`.
            ScriptError::Cancelled if message.name == "getstring" => Raised::Verbatim(ABORT.into()),
            ScriptError::Interrupted | ScriptError::Cancelled => self.abort(),
        })
    }

    fn grid(&self) -> Result<Grid, Raised> {
        if let Some(grid) = CACHE.with_borrow(|cache| cache.grid) {
            return Ok(grid);
        }
        let reply = self.request(&Message { name: "_grid", numbers: &[], texts: "" }, true)?;
        let Reply::Integers(numbers) = reply else { unreachable!("the grid is five integers") };
        let [states, left, top, right, bottom] = numbers[..] else { unreachable!("the grid is five integers") };
        Ok(CACHE.with_borrow_mut(|cache| *cache.grid.insert(Grid { states, left, top, right, bottom })))
    }

    /// The cached tile that holds a cell.
    fn tile(&self, x: i64, y: i64) -> Result<Arc<Tile>, Raised> {
        if CACHE.with_borrow(Cache::is_full) {
            self.request(&Message { name: "_sync", numbers: &[], texts: "" }, false)?;
            CACHE.with_borrow_mut(Cache::forget_cells);
        }
        Ok(CACHE.with_borrow_mut(|cache| cache.keep_tile(x, y)))
    }

    fn state(&self, x: i64, y: i64) -> Result<i64, Raised> {
        let tile = self.tile(x, y)?;
        if tile.state(x, y).is_none() {
            let [left, top] = corner_of(x, y);
            let message = Message { name: "_tile", numbers: &[left, top, SIDE as i64], texts: "" };
            let Reply::States(states) = self.request(&message, true)? else { unreachable!("a tile is its states") };
            tile.fill(&states);
        }
        Ok(tile.state(x, y).unwrap_or_default().into())
    }

    /// Carries out one of the functions that are requests.
    fn call(&self, lua: &Lua, signature: &Signature, arguments: &MultiValue) -> Result<MultiValue, Raised> {
        self.check_not_aborted()?;
        let Encoded { numbers, texts } = Encoded::of(lua, signature, arguments)?;
        let message = Message { name: signature.name, numbers: &numbers, texts: &texts };
        let blamed = |error| match error {
            ScriptError::Failed(why) => Raised::Mistake(message.blame(&why)),
            _ => self.abort(),
        };
        let request = Request::decode(&message).map_err(blamed)?;
        if let Some(outcome) = request.answer_alone() {
            return Ok(values::results(lua, outcome.map_err(blamed)?)?);
        }
        // A cell or a state that is out of range goes to the program, which words the error.
        match request {
            Request::GetCell { x, y } if self.grid()?.holds(x, y) => {
                return Ok(self.state(x, y)?.into_lua_multi(lua)?);
            }
            Request::SetCell { x, y, state }
                if self.grid()?.holds(x, y) && (0..self.grid()?.states).contains(&state) =>
            {
                let tile = self.tile(x, y)?;
                self.link.list(&tile);
                tile.set(x, y, state as u16);
                return Ok(MultiValue::new());
            }
            Request::Open { file } if Language::of(file) == Some(Language::Lua) => {
                run_file(lua, file).map_err(Raised::Verbatim)?;
                return Ok(MultiValue::new());
            }
            _ => {}
        }
        let is_unbounded = matches!(request, Request::PutCells { .. }) && self.grid()?.is_unbounded();
        let reply = self.request(&message, !request.needs_no_reply(is_unbounded))?;
        match signature.effect {
            Effect::Nothing | Effect::View => {}
            Effect::Cells => CACHE.with_borrow_mut(Cache::forget_cells),
            Effect::Grid => drop(CACHE.take()),
        }
        match (request, reply) {
            (Request::Update, _) => {
                self.link.flush();
                Ok(MultiValue::new())
            }
            (Request::GetClip, Reply::List(list)) => Ok((list[0], list[1], &list[2..]).into_lua_multi(lua)?),
            (_, reply) => Ok(values::results(lua, reply)?),
        }
    }

    /// Golly's `exit`, which shows any message as an error.
    fn exit(&self, lua: &Lua, arguments: &MultiValue) -> Result<MultiValue, Raised> {
        if let Some(text) = arguments.front().and_then(|text| values::text(lua, text)).filter(|text| !text.is_empty()) {
            self.request(&Message { name: "error", numbers: &[], texts: &format!("\0{text}") }, true)?;
        }
        Err(Raised::Verbatim(ABORT.into()))
    }

    /// Golly's `continue`, with which a script goes on after it has caught an error or a stop.
    fn resume(&self, lua: &Lua, arguments: &MultiValue) -> Result<MultiValue, Raised> {
        let text = arguments.front().and_then(|text| values::text(lua, text));
        self.caught.replace(text.ok_or(Raised::Mistake("bad argument #1 to 'continue' (string expected)".into()))?);
        self.is_aborted.set(false);
        Ok(MultiValue::new())
    }

    /// The report of the script's failure, if it has failed. `error` is what it ended with.
    fn failure(&self, error: Option<String>) -> Option<String> {
        let errors = [Some(self.caught.take()), error].into_iter().flatten();
        let real: Vec<String> = errors.filter(|text| !text.is_empty() && !text.contains(ABORT)).collect();
        Some(real.join("\n")).filter(|report| !report.is_empty())
    }

    /// Lua's `os.exit`, which must first hand over the script's last changes.
    fn quit(&self, code: &Value) -> ! {
        let error = match *code {
            Value::Nil | Value::Boolean(true) | Value::Integer(0) => None,
            Value::Integer(status) => Some(format!("The script ended with status {status}.")),
            _ => Some("The script ended with status 1.".into()),
        };
        std::process::exit(self.link.leave(self.failure(error)).into())
    }
}

/// Calls the Rust function that is this closure's upvalue, and returns its results or raises its message.
unsafe extern "C-unwind" fn forward(state: *mut ffi::lua_State) -> c_int {
    // SAFETY: Lua gives a C function twenty free stack slots, and this frame has nothing to drop if Lua jumps out of
    // it.
    unsafe {
        ffi::lua_pushvalue(state, ffi::lua_upvalueindex(1));
        ffi::lua_insert(state, 1);
        ffi::lua_call(state, ffi::lua_gettop(state) - 1, ffi::LUA_MULTRET);
        if ffi::lua_toboolean(state, 1) != 0 {
            return ffi::lua_gettop(state) - 1;
        }
        ffi::lua_error(state)
    }
}

/// The first `N` arguments of a C function, if they are all integers.
///
/// # Safety
///
/// `state` must be that of the running C function, and `N` at most 20.
#[inline(always)]
unsafe fn integer_arguments<const N: usize>(state: *mut ffi::lua_State) -> Option<[i64; N]> {
    let mut numbers = [0; N];
    for (index, number) in (1..).zip(&mut numbers) {
        let mut is_integer = 0;
        // SAFETY: an index within a C function's stack space is acceptable, even above its arguments.
        *number = unsafe { ffi::lua_tointegerx(state, index, &mut is_integer) };
        if is_integer == 0 {
            return None;
        }
    }
    Some(numbers)
}

/// `getcell`, which goes no further if the cell is in the cache.
unsafe extern "C-unwind" fn get_cell(state: *mut ffi::lua_State) -> c_int {
    // SAFETY: as in `forward`. The cache is no longer borrowed when Lua is called.
    unsafe {
        if HAS_UNTOLD_STOP.load(Relaxed) {
            return forward(state);
        }
        let known =
            integer_arguments(state).and_then(|[x, y]| CACHE.with_borrow_mut(|cache| cache.tile(x, y)?.state(x, y)));
        let Some(cell) = known else { return forward(state) };
        ffi::lua_pushinteger(state, cell.into());
        1
    }
}

/// `setcell`, which goes no further if the link is already watching the cell's tile.
unsafe extern "C-unwind" fn set_cell(state: *mut ffi::lua_State) -> c_int {
    let set = |cache: &mut Cache, [x, y, new]: [i64; 3]| {
        let is_known_state = cache.grid.as_ref().is_some_and(|grid| (0..grid.states).contains(&new));
        match cache.tile(x, y) {
            Some(tile) if is_known_state && tile.is_listed.load(Relaxed) => {
                tile.set(x, y, new as u16);
                true
            }
            _ => false,
        }
    };
    // SAFETY: as in `get_cell`.
    unsafe {
        let is_done = !HAS_UNTOLD_STOP.load(Relaxed)
            && integer_arguments(state).is_some_and(|numbers| CACHE.with_borrow_mut(|cache| set(cache, numbers)));
        if is_done { 0 } else { forward(state) }
    }
}

/// Makes a Lua function that starts in `entry`, which `forward`s to `body`.
fn function(
    lua: &Lua,
    entry: ffi::lua_CFunction,
    body: impl Fn(&Lua, &MultiValue) -> Result<MultiValue, Raised> + 'static,
) -> mlua::Result<Function> {
    let inner = lua.create_function(move |lua, arguments: MultiValue| {
        let message = match body(lua, &arguments) {
            Ok(mut results) => {
                results.push_front(Value::Boolean(true));
                return Ok(results);
            }
            Err(Raised::Verbatim(message)) => message,
            Err(Raised::Mistake(message)) => {
                // Level 0 is this function, 1 is its C closure, and 2 is the script's.
                let place = lua.inspect_stack(2, |caller| {
                    Some(format!("{}:{}: ", caller.source().short_src?, caller.current_line()?))
                });
                place.flatten().unwrap_or_default() + &message
            }
        };
        (false, message).into_lua_multi(lua)
    })?;
    // SAFETY: the one argument on the stack becomes the closure's upvalue, and the closure is the one result.
    unsafe { lua.exec_raw(inner, |state| ffi::lua_pushcclosure(state, entry, 1)) }
}

/// Runs the script `file`, whose path is absolute, with its own folder as the working directory. Fails with the
/// script's error and a traceback.
fn run_file(lua: &Lua, file: &Path) -> Result<(), String> {
    let in_file = |error: &dyn std::error::Error| format!("{}: {error}", file.display());
    let back = std::env::current_dir();
    std::env::set_current_dir(file.parent().unwrap_or(file)).map_err(|error| in_file(&error))?;
    let run = || {
        let runner: Function = lua.named_registry_value("run")?;
        runner
            .call::<Option<mlua::BString>>(lua.create_string(file.file_name().unwrap_or_default().as_encoded_bytes())?)
    };
    let outcome = run();
    if let Ok(folder) = back {
        // The folder may have been deleted meanwhile, which the caller's next use of it will show.
        std::env::set_current_dir(folder).ok();
    }
    match outcome.map_err(|error| in_file(&error))? {
        Some(error) => Err(error.to_string()),
        None => Ok(()),
    }
}

/// Runs `script` to its end, and returns the report of its failure, if any.
pub(crate) fn run(link: &'static Link, script: &Path) -> mlua::Result<Option<String>> {
    // SAFETY: as in Golly, scripts have the `debug` library. The most that they can break with it is this process.
    let lua = unsafe { Lua::unsafe_new() };
    let binding = Rc::new(Binding { link, is_aborted: false.into(), caught: RefCell::default() });
    let functions = lua.create_table()?;
    for signature in Request::SIGNATURES.iter().filter(|signature| !signature.name.starts_with('_')) {
        let entry = match signature.name {
            "getcell" => get_cell,
            "setcell" => set_cell,
            _ => forward,
        };
        let own = Rc::clone(&binding);
        functions.set(signature.name, function(&lua, entry, move |lua, values| own.call(lua, signature, values))?)?;
    }
    let own = Rc::clone(&binding);
    functions.set("exit", function(&lua, forward, move |lua, values| own.exit(lua, values))?)?;
    let own = Rc::clone(&binding);
    functions.set("continue", function(&lua, forward, move |lua, values| own.resume(lua, values))?)?;
    let own = Rc::clone(&binding);
    let quit = function(&lua, forward, move |_, values| own.quit(values.front().unwrap_or(&Value::Nil)))?;

    let began = Instant::now();
    let clock = lua.create_function(move |_, ()| Ok(began.elapsed().as_secs_f64()))?;

    let golly_home = match link.request(&Message { name: "_home", numbers: &[], texts: "" }, true) {
        Ok(Reply::Text(home)) => home.into_lua(&lua)?,
        _ => return Ok(None),
    };
    let prelude = lua.load(include_str!("prelude.lua")).set_name("=glidefield");
    lua.set_named_registry_value("run", prelude.call::<Function>((functions, quit, clock, golly_home, ABORT))?)?;
    let error = run_file(&lua, script).err();
    // Closing the state runs the script's finalisers, which may still make requests.
    drop(lua);
    Ok(binding.failure(error))
}
