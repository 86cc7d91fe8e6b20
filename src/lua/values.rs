//! Converts between Lua's values and those of requests and replies, with the coercions that Golly allows.

use glidefield_script::{ArgumentKind, Reply, Signature};
use mlua::{IntoLua, Lua, MultiValue, Table, Value, ffi};
use serde_json::Value as Json;

/// Options are a table of plain values and lists. The limit also ends the walk of a table that holds itself.
const DEEPEST_TABLE: usize = 2;

fn mistake(sentence: String) -> mlua::Error {
    mlua::Error::RuntimeError(sentence)
}

/// An integer, or a float or a string that equals one.
fn integer(lua: &Lua, value: &Value) -> Option<i64> {
    match *value {
        Value::Integer(number) => Some(number),
        _ => lua.coerce_integer(value.clone()).ok().flatten(),
    }
}

/// A string, or a number as one. As in Golly, it ends at any zero byte.
pub(crate) fn text(lua: &Lua, value: &Value) -> Option<String> {
    let mut text = lua.coerce_string(value.clone()).ok()??.to_string_lossy();
    text.truncate(text.find('\0').unwrap_or(text.len()));
    Some(text)
}

/// `path` from the working directory. An empty path stays empty.
fn absolute(path: String) -> String {
    std::path::absolute(&path).map_or(path, |full| full.display().to_string())
}

/// The arguments of one request, as they go in its message.
#[derive(Default)]
pub(crate) struct Encoded {
    pub numbers: Vec<i64>,
    pub texts: String,
}

impl Encoded {
    /// Encodes a call's `arguments`. Those that are missing are left to their defaults, and extra ones are ignored.
    pub(crate) fn of(lua: &Lua, signature: &Signature, arguments: &MultiValue) -> mlua::Result<Self> {
        let mut encoded = Self::default();
        for (index, (&kind, value)) in signature.parameters.iter().copied().flatten().zip(arguments).enumerate() {
            if !encoded.push(lua, kind, value)? {
                let expected = match kind {
                    ArgumentKind::Integer | ArgumentKind::BigInteger => "integer",
                    ArgumentKind::Flag => "boolean",
                    ArgumentKind::Text | ArgumentKind::Path => "string",
                    ArgumentKind::List | ArgumentKind::Table => "table",
                    ArgumentKind::Rect => "table of integers",
                };
                let given =
                    if let Value::Number(number) = value { number.to_string() } else { value.type_name().into() };
                let name = signature.name;
                return Err(mistake(format!(
                    "bad argument #{} to '{name}' ({expected} expected, got {given})",
                    index + 1
                )));
            }
        }
        Ok(encoded)
    }

    /// Adds one argument, and returns whether `value` was of its `kind`.
    fn push(&mut self, lua: &Lua, kind: ArgumentKind, value: &Value) -> mlua::Result<bool> {
        let mut number = None;
        let mut string = None;
        match (kind, value) {
            (ArgumentKind::List | ArgumentKind::Rect, Value::Table(table)) => return self.push_list(lua, kind, table),
            (ArgumentKind::Integer, _) => number = integer(lua, value),
            (ArgumentKind::Flag, _) => number = value.as_boolean().map(i64::from),
            (ArgumentKind::BigInteger, _) => string = integer(lua, value).map(|number| number.to_string()),
            (ArgumentKind::Text, _) => string = text(lua, value),
            (ArgumentKind::Path, _) => string = text(lua, value).map(absolute),
            (ArgumentKind::Table, Value::Table(_)) => string = to_json(value, 0).map(|json| json.to_string()),
            _ => {}
        }
        self.numbers.extend(number);
        if let Some(string) = &string {
            self.texts.extend(["\0", string]);
        }
        Ok(number.is_some() || string.is_some())
    }

    fn push_list(&mut self, lua: &Lua, kind: ArgumentKind, table: &Table) -> mlua::Result<bool> {
        let length = table.len()?.max(0);
        self.numbers.push(length);
        let mut has_only_integers = true;
        // SAFETY: the table is the only value on the stack, there is room for one more, and none of these calls can
        // raise an error. They are quicker than mlua's own, and cell lists can be long.
        unsafe {
            lua.exec_raw::<()>(table, |state| {
                for index in 1..=length {
                    let mut is_integer = 0;
                    ffi::lua_rawgeti(state, 1, index);
                    self.numbers.push(ffi::lua_tointegerx(state, 2, &mut is_integer));
                    ffi::lua_settop(state, 1);
                    has_only_integers &= is_integer != 0;
                }
            })?;
        }
        // In a cell list, Golly reads whatever is not an integer as 0.
        Ok(has_only_integers || kind == ArgumentKind::List)
    }
}

/// `None` if JSON has no such value.
fn to_json(value: &Value, depth: usize) -> Option<Json> {
    Some(match value {
        Value::Boolean(flag) => (*flag).into(),
        Value::Integer(number) => (*number).into(),
        // JSON would make these null, which stands for an option that was left out.
        Value::Number(number) if !number.is_finite() => number.to_string().into(),
        Value::Number(number) if number.fract() == 0.0 => (*number as i64).into(),
        Value::Number(number) => (*number).into(),
        Value::String(text) => text.to_string_lossy().into(),
        Value::Table(table) if depth < DEEPEST_TABLE && (table.raw_len() > 0 || table.is_empty()) => {
            table.sequence_values().map(|item| to_json(&item.ok()?, depth + 1)).collect::<Option<_>>()?
        }
        Value::Table(table) if depth < DEEPEST_TABLE => {
            let mut named = serde_json::Map::new();
            for pair in table.pairs::<String, Value>() {
                let (name, item) = pair.ok()?;
                named.insert(name, to_json(&item, depth + 1)?);
            }
            named.into()
        }
        _ => return None,
    })
}

fn from_json(lua: &Lua, json: &Json) -> mlua::Result<Value> {
    match json {
        Json::Null => Ok(Value::Nil),
        Json::Bool(flag) => flag.into_lua(lua),
        Json::Number(number) if number.is_f64() => number.as_f64().into_lua(lua),
        Json::Number(number) => match number.as_i64() {
            Some(number) => number.into_lua(lua),
            None => Err(mistake(format!("the result holds {number}, which is too large for Lua's integers"))),
        },
        Json::String(text) => text.as_str().into_lua(lua),
        Json::Array(items) => {
            items.iter().map(|item| from_json(lua, item)).collect::<Result<Vec<_>, _>>()?.into_lua(lua)
        }
        Json::Object(named) => {
            let table = lua.create_table()?;
            for (name, item) in named {
                table.raw_set(name.as_str(), from_json(lua, item)?)?;
            }
            Ok(Value::Table(table))
        }
    }
}

/// The values that a function returns for `reply`.
pub(crate) fn results(lua: &Lua, reply: Reply) -> mlua::Result<MultiValue> {
    let only = match reply {
        Reply::Nothing => return Ok(MultiValue::new()),
        Reply::Integers(numbers) => return Ok(numbers.into_iter().map(Value::Integer).collect()),
        Reply::Texts(texts) => return texts.into_iter().map(|text| text.into_lua(lua)).collect(),
        Reply::Flag(flag) => Value::Boolean(flag),
        Reply::List(numbers) => numbers.into_lua(lua)?,
        Reply::States(states) => states.into_lua(lua)?,
        Reply::Text(text) => text.into_lua(lua)?,
        Reply::Json(json) => from_json(lua, &json)?,
    };
    Ok([only].into_iter().collect())
}
