//! Every request that a script can make, with the types and defaults of its arguments, and the types of reply.
//!
//! The table below is the one list of Golly's functions. It decodes each message, and the Lua binding is built from its
//! [`Signature`]s. A message may leave out arguments from the end, if they have defaults.

use std::path::Path;

use num_bigint::BigInt;
use serde_json::Value;

use crate::ScriptError;
use crate::cell_list::{self, Affine};
use crate::wire::Message;

/// How an argument is written in a script, and where it goes in a [`Message`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ArgumentKind {
    /// One number.
    Integer,
    /// One number, of which any but 0 is true.
    Flag,
    /// An integer of any size, as a text in decimal.
    BigInteger,
    /// A text.
    Text,
    /// A text, which the binding has made absolute, since only it knows the script's working directory.
    Path,
    /// A list of cells or colours: its length, and then its numbers.
    List,
    /// A list that is empty, or holds x, y, width and height.
    Rect,
    /// Named values, as a text in JSON.
    Table,
}

/// The most that a request can change. A binding forgets what it knows of that, and of all that comes before it here.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Effect {
    /// Nothing that is on show.
    Nothing,
    /// The view, the selection, the step, the colours or the options.
    View,
    /// The cells of the current layer.
    Cells,
    /// The rule and the grid, or which layer is current.
    Grid,
}

/// What a binding needs to know of a request.
pub struct Signature {
    /// The name of Golly's function. A name that starts with an underscore is only for the bindings.
    pub name: &'static str,
    /// What it can change.
    pub effect: Effect,
    /// The kinds of argument that make up each of its parameters.
    pub parameters: &'static [&'static [ArgumentKind]],
}

/// The answer to a [`Request`].
#[derive(Debug, PartialEq)]
pub enum Reply {
    /// No value.
    Nothing,
    /// True or false.
    Flag(bool),
    /// One or more separate integers.
    Integers(Vec<i64>),
    /// One list, such as a cell list.
    List(Vec<i64>),
    /// One text.
    Text(String),
    /// Separate texts, none of which holds a zero byte.
    Texts(Vec<String>),
    /// A value of any other shape, or with integers of any size.
    Json(Value),
    /// The state of each cell in a square, row by row.
    States(Vec<u8>),
}

impl From<i64> for Reply {
    fn from(number: i64) -> Self {
        Self::Integers(vec![number])
    }
}

impl From<usize> for Reply {
    fn from(count: usize) -> Self {
        Self::from(count as i64)
    }
}

impl From<String> for Reply {
    fn from(text: String) -> Self {
        Self::Text(text)
    }
}

impl From<()> for Reply {
    fn from((): ()) -> Self {
        Self::Nothing
    }
}

/// The arguments of a message that have not been decoded yet.
struct Arguments<'a> {
    numbers: &'a [i64],
    /// Each text follows a zero byte.
    texts: &'a str,
}

/// A type that a request's parameter can have.
trait Parameter<'a>: Sized {
    const KINDS: &'static [ArgumentKind];

    /// Decodes the next argument. `None` if it is missing or malformed.
    fn take(arguments: &mut Arguments<'a>) -> Option<Self>;
}

impl<'a> Parameter<'a> for i64 {
    const KINDS: &'static [ArgumentKind] = &[ArgumentKind::Integer];

    fn take(arguments: &mut Arguments<'a>) -> Option<Self> {
        arguments.numbers.split_off_first().copied()
    }
}

impl<'a> Parameter<'a> for Option<i64> {
    const KINDS: &'static [ArgumentKind] = &[ArgumentKind::Integer];

    fn take(arguments: &mut Arguments<'a>) -> Option<Self> {
        Some(i64::take(arguments))
    }
}

impl<'a> Parameter<'a> for bool {
    const KINDS: &'static [ArgumentKind] = &[ArgumentKind::Flag];

    fn take(arguments: &mut Arguments<'a>) -> Option<Self> {
        Some(i64::take(arguments)? != 0)
    }
}

impl<'a> Parameter<'a> for &'a str {
    const KINDS: &'static [ArgumentKind] = &[ArgumentKind::Text];

    fn take(arguments: &mut Arguments<'a>) -> Option<Self> {
        let texts = arguments.texts.strip_prefix('\0')?;
        let (text, rest) = texts.split_at(texts.find('\0').unwrap_or(texts.len()));
        arguments.texts = rest;
        Some(text)
    }
}

impl<'a> Parameter<'a> for &'a Path {
    const KINDS: &'static [ArgumentKind] = &[ArgumentKind::Path];

    fn take(arguments: &mut Arguments<'a>) -> Option<Self> {
        <&str>::take(arguments).map(Path::new)
    }
}

impl<'a> Parameter<'a> for BigInt {
    const KINDS: &'static [ArgumentKind] = &[ArgumentKind::BigInteger];

    fn take(arguments: &mut Arguments<'a>) -> Option<Self> {
        <&str>::take(arguments)?.parse().ok()
    }
}

impl<'a> Parameter<'a> for Value {
    const KINDS: &'static [ArgumentKind] = &[ArgumentKind::Table];

    fn take(arguments: &mut Arguments<'a>) -> Option<Self> {
        let text = <&str>::take(arguments)?;
        Some(text.parse().unwrap_or_else(|_| text.into()))
    }
}

impl<'a> Parameter<'a> for &'a [i64] {
    const KINDS: &'static [ArgumentKind] = &[ArgumentKind::List];

    fn take(arguments: &mut Arguments<'a>) -> Option<Self> {
        let length = usize::try_from(i64::take(arguments)?).ok()?;
        arguments.numbers.split_off(..length)
    }
}

/// A list that should be empty, or hold x, y, width and height. It has not been checked.
#[derive(Clone, Copy)]
pub struct RectList<'a>(pub(crate) &'a [i64]);

impl<'a> Parameter<'a> for RectList<'a> {
    const KINDS: &'static [ArgumentKind] = &[ArgumentKind::Rect];

    fn take(arguments: &mut Arguments<'a>) -> Option<Self> {
        Parameter::take(arguments).map(Self)
    }
}

impl<'a> Parameter<'a> for Affine {
    const KINDS: &'static [ArgumentKind] = &[ArgumentKind::Integer; 6];

    fn take(arguments: &mut Arguments<'a>) -> Option<Self> {
        let mut next = |default| i64::take(arguments).unwrap_or(default);
        Some(Self { x0: next(0), y0: next(0), axx: next(1), axy: next(0), ayx: next(0), ayy: next(1) })
    }
}

/// Declares [`Request`]. Each line is a name, an [`Effect`], a variant, and its parameters in order with any defaults.
macro_rules! requests {
    ($($name:literal $effect:ident $variant:ident $({ $($field:ident: $type:ty $(= $default:expr)?),* })?;)*) => {
        /// One call of a script. Golly's help describes each function.
        #[expect(missing_docs)]
        pub enum Request<'a> {
            $($variant $({ $($field: $type),* })?),*
        }

        impl<'a> Request<'a> {
            /// The signature of every request.
            pub const SIGNATURES: &'static [Signature] = &[$(Signature {
                name: $name,
                effect: Effect::$effect,
                parameters: &[$($(<$type as Parameter<'a>>::KINDS),*)?],
            }),*];

            /// The request that `message` holds. Fails if its name is unknown, or its arguments do not fit.
            pub fn decode(message: &Message<'a>) -> Result<Self, ScriptError> {
                let arguments = &mut Arguments { numbers: message.numbers, texts: message.texts };
                let request = match message.name {
                    $($name => Self::$variant $({ $(
                        $field: <$type as Parameter<'a>>::take(arguments)$(.or_else(|| Some($default)))?.ok_or_else(|| {
                            ScriptError::new(concat!("an argument is missing: ", stringify!($field)))
                        })?
                    ),* })?,)*
                    _ => return Err(ScriptError::new("there is no such function")),
                };
                if !arguments.texts.is_empty() {
                    return Err(ScriptError::new("a string may not hold a zero byte"));
                }
                Ok(request)
            }

            pub(crate) fn effect(&self) -> Effect {
                match self {
                    $(Self::$variant { .. } => Effect::$effect),*
                }
            }
        }
    };
}

requests! {
    // Files. The flag that adds a file to Golly's recent ones is left out, and so ignored.
    "open" Grid Open { file: &'a Path };
    "save" Nothing Save { file: &'a Path, format: &'a str };
    "load" Nothing Load { file: &'a Path };
    "store" Nothing Store { cells: &'a [i64], file: &'a Path };
    "opendialog" Nothing OpenDialog {
        title: &'a str = "Choose a file", types: &'a str = "", folder: &'a Path = Path::new(""), name: &'a str = ""
    };
    "savedialog" Nothing SaveDialog {
        title: &'a str = "Choose where to save", types: &'a str = "", folder: &'a Path = Path::new(""), name: &'a str = ""
    };
    "setdir" Nothing SetDir { name: &'a str, folder: &'a Path };
    "getdir" Nothing GetDir { name: &'a str };
    "getfiles" Nothing GetFiles { folder: &'a Path };
    "getpath" Nothing GetPath;
    "getinfo" Nothing GetInfo;
    "geturl" Nothing GetUrl;

    // Cell lists
    "parse" Nothing Parse { text: &'a str, affine: Affine };
    "transform" Nothing Transform { cells: &'a [i64], affine: Affine };
    "join" Nothing Join { first: &'a [i64], second: &'a [i64] };
    "evolve" Nothing Evolve { cells: &'a [i64], generations: BigInt };

    // Editing
    "new" Cells New { title: &'a str };
    "setcell" Cells SetCell { x: i64, y: i64, state: i64 };
    "getcell" Nothing GetCell { x: i64, y: i64 };
    "putcells" Cells PutCells { cells: &'a [i64], affine: Affine, mode: &'a str = "or" };
    "getcells" Nothing GetCells { rect: RectList<'a> };
    "hash" Nothing Hash { rect: RectList<'a> };
    "getrect" Nothing GetRect;
    "select" View Select { rect: RectList<'a> };
    "getselrect" Nothing GetSelRect;
    "shrink" View Shrink { remove_if_empty: bool = false };
    "clear" Cells Clear { outside: i64 };
    "randfill" Cells RandFill { percentage: i64 };
    "flip" Cells Flip { top_to_bottom: i64 };
    "rotate" Cells Rotate { anticlockwise: i64 };
    "advance" Cells Advance { outside: i64, generations: i64 };
    "cut" Cells Cut;
    "copy" Nothing Copy;
    "paste" Cells Paste { x: i64, y: i64, mode: &'a str };
    "getclip" Nothing GetClip;
    "setcursor" Nothing SetCursor { name: &'a str };
    "getcursor" Nothing GetCursor;

    // Running
    "run" Cells Run { generations: BigInt };
    "step" Cells Step;
    "setstep" View SetStep { exponent: i64 };
    "getstep" Nothing GetStep;
    "setbase" View SetBase { base: i64 };
    "getbase" Nothing GetBase;
    "reset" Grid Reset;
    "setgen" Cells SetGen { generation: &'a str };
    "getgen" Nothing GetGen { separator: &'a str = "" };
    "getpop" Nothing GetPop { separator: &'a str = "" };
    "empty" Nothing Empty;
    "setalgo" Grid SetAlgo { name: &'a str };
    "getalgo" Nothing GetAlgo { index: Option<i64> };
    "numalgos" Nothing NumAlgos;
    "setrule" Grid SetRule { rule: &'a str };
    "getrule" Nothing GetRule;
    "numstates" Nothing NumStates;
    "getwidth" Nothing GetWidth;
    "getheight" Nothing GetHeight;
    "getgridtype" Nothing GetGridType;

    // The view
    "setpos" View SetPos { x: &'a str, y: &'a str };
    "getpos" Nothing GetPos { separator: &'a str = "" };
    "setmag" View SetMag { zoom: i64 };
    "getmag" Nothing GetMag;
    "getscale" Nothing GetScale;
    "fit" View Fit;
    "fitsel" View FitSel;
    "visrect" Nothing VisRect { rect: RectList<'a> };
    "setview" View SetView { width: i64, height: i64 };
    "getview" Nothing GetView { layer: Option<i64> };
    "update" Nothing Update;
    "autoupdate" Nothing AutoUpdate { is_on: bool };
    "overlay" Nothing Overlay { command: &'a str };
    "ovtable" Nothing OvTable;

    // Layers
    "addlayer" Grid AddLayer;
    "clone" Grid Clone;
    "duplicate" Grid Duplicate;
    "dellayer" Grid DelLayer;
    "movelayer" Grid MoveLayer { from: i64, to: i64 };
    "setlayer" Grid SetLayer { layer: i64 };
    "getlayer" Nothing GetLayer;
    "numlayers" Nothing NumLayers;
    "maxlayers" Nothing MaxLayers;
    "setname" View SetName { name: &'a str, layer: Option<i64> };
    "getname" Nothing GetName { layer: Option<i64> };

    // Colours and options. The option `hashing` changes the algorithm, and so may change the rule.
    "setcolors" View SetColors { colours: &'a [i64] };
    "getcolors" Nothing GetColors { state: i64 = -1 };
    "setcolor" View SetColor { name: &'a str, red: i64, green: i64, blue: i64 };
    "getcolor" Nothing GetColor { name: &'a str };
    "setoption" Grid SetOption { name: &'a str, value: i64 };
    "getoption" Nothing GetOption { name: &'a str };

    // The user
    "show" Nothing Show { text: &'a str };
    "error" Nothing Error { text: &'a str };
    "note" Nothing Note { text: &'a str, can_cancel: bool = true };
    "warn" Nothing Warn { text: &'a str, can_cancel: bool = true };
    "getstring" Nothing GetString { prompt: &'a str, initial: &'a str = "", title: &'a str = "" };
    "query" Nothing Query {
        title: &'a str, text: &'a str, yes: &'a str = "Yes", no: &'a str = "No", cancel: &'a str = "Cancel"
    };
    "savechanges" Nothing SaveChanges { title: &'a str, text: &'a str };
    "help" Nothing Help { file: &'a Path };
    "settitle" Nothing SetTitle { title: &'a str };
    "getevent" Nothing GetEvent { is_wanted: bool = true };
    "doevent" View DoEvent { event: &'a str };
    "getkey" Nothing GetKey;
    "dokey" View DoKey { key: &'a str };
    "getxy" Nothing GetXy;
    "setclipstr" Nothing SetClipStr { text: &'a str };
    "getclipstr" Nothing GetClipStr;
    "check" Nothing Check { is_on: bool };
    "sound" Nothing Sound;
    "os" Nothing Os;
    "millisecs" Nothing Millisecs;
    "sleep" Nothing Sleep { milliseconds: i64 };

    // What Golly lacks
    "identify" Nothing Identify { generations: Option<i64> };
    "find" Nothing Find { kind: &'a str, options: Value = Value::Null };

    // For the bindings' caches. `_counts` gives the population, the generation and any bounding box, in decimal.
    // `_grid` gives the number of states, and the least x and y and the greatest x and y that a cell may have.
    // `_setrows` takes fours: the x and y of the first of 64 cells in a row, a bit for each to be set, and the state.
    "_counts" Nothing Counts;
    "_grid" Nothing Grid;
    "_tile" Nothing Tile { x: i64, y: i64, side: i64 };
    "_setrows" Cells SetRows { rows: &'a [i64] };
    "_stepbits" Nothing StepBits;
    "_home" Nothing GollyHome;

    // For the link itself. `_sync` does nothing, `_resume` is explained in `wire.rs`, and `_leave` comes last.
    "_sync" Nothing Sync;
    "_resume" Nothing Resume;
    "_failed" Nothing Failed { report: &'a str };
    "_leave" Nothing Leave;
}

impl Request<'_> {
    /// The reply, if the request needs no board and no user, so that a binding need not send it anywhere.
    pub fn answer_alone(&self) -> Option<Result<Reply, ScriptError>> {
        let list = match *self {
            Self::Parse { text, affine } => {
                cell_list::parse(text).and_then(|cells| cell_list::transform(&cells, affine))
            }
            Self::Transform { cells, affine } => cell_list::transform(cells, affine),
            Self::Join { first, second } => Ok(cell_list::join(first, second)),
            _ => return None,
        };
        Some(list.map(Reply::List))
    }

    /// Whether the request has no result, is quick, and can fail only for lack of memory, so that a binding need not
    /// wait for it. `is_unbounded` says that the current grid is known to have no edge.
    pub fn needs_no_reply(&self, is_unbounded: bool) -> bool {
        match *self {
            Self::PutCells { cells, mode, .. } => is_unbounded && cells.len() % 2 == 0 && mode == "or",
            Self::New { .. } | Self::SetStep { .. } | Self::SetBase { .. } | Self::SetMag { .. } => true,
            Self::Update | Self::AutoUpdate { .. } | Self::Check { .. } => true,
            _ => false,
        }
    }
}
