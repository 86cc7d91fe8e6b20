//! Everything that a menu, a key or the command list can ask for: its name, its keys and a line on what it does.

use egui::Key;

use crate::chord::{BOTH, CTRL, Chord, PLAIN, SHIFT};

/// Declares [`Action`] from a table. Each line has the variant, its label, its shortcuts in brackets, and its tooltip.
macro_rules! actions {
    ($($name:ident $label:literal [$($modifiers:ident $key:ident),*] $tip:literal;)*) => {
        /// Something that the user can ask of the window.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(crate) enum Action {
            $(#[doc = $tip] $name,)*
        }

        impl Action {
            pub(crate) const ALL: &[Self] = &[$(Self::$name),*];

            /// The variant's name, under which the settings keep the user's keys for it. So it must never change.
            pub(crate) fn id(self) -> &'static str {
                match self { $(Self::$name => stringify!($name),)* }
            }

            pub(crate) fn label(self) -> &'static str {
                match self { $(Self::$name => $label,)* }
            }

            pub(crate) fn tip(self) -> &'static str {
                match self { $(Self::$name => $tip,)* }
            }

            /// The action's keys until the user chooses others. `Keymap` has those in use.
            pub(crate) fn default_keys(self) -> &'static [Chord] {
                match self { $(Self::$name => const { &[$(Chord::new($modifiers, Key::$key)),*] },)* }
            }
        }
    };
}

actions! {
    New "New" [CTRL N] "Start an empty plane under the same rule";
    Open "Open…" [CTRL O] "Open a pattern or puzzle file";
    OpenClipboard "Open Clipboard" [BOTH O] "Open the pattern that is on the clipboard";
    NewTab "New Tab" [CTRL T] "Start an empty plane in another tab";
    OpenInTab "Open in a New Tab…" [BOTH T] "Open a file, and keep this board";
    DuplicateTab "Duplicate Tab" [CTRL D] "Open a copy of this board in another tab";
    CloseTab "Close Tab" [CTRL W] "Close this board";
    NextTab "Next Tab" [CTRL Tab, CTRL PageDown] "Go to the tab on the right";
    PreviousTab "Previous Tab" [BOTH Tab, CTRL PageUp] "Go to the tab on the left";
    SideBySide "Side by Side" [CTRL B] "Show two tabs at once";
    Library "Pattern Library" [CTRL P] "Browse the classics and your own folders";
    AddFolder "Add Folder to Library…" [] "List every pattern in a folder, and in those within it";
    RunScript "Run Script…" [CTRL J] "Run a Lua or Python script that was written for Golly";
    RunAgain "Run Script Again" [BOTH J] "Run the last script once more";
    AddScriptFolder "Add Folder of Scripts…" [] "List every script in a folder in the Scripts menu";
    Save "Save" [CTRL S] "Save the board as it stands";
    SaveAs "Save As…" [BOTH S] "Save under another name, in the format of its extension";
    ExportPicture "Export Picture…" [CTRL E] "Write the view or the selection as PNG or SVG";
    ExportAnimation "Export Animation…" [BOTH E] "Write the coming generations as a GIF or a video, with a camera that can follow or zoom";
    ExportGraph "Export Graph as CSV…" [] "Write the population of each generation that was counted";
    Info "Name and Comments" [PLAIN I, CTRL I] "Edit the pattern's name and comments, and see its info and exact counts";
    Quit "Quit" [CTRL Q] "Close the window";

    Undo "Undo" [CTRL Z, PLAIN Z] "Take back the last edit, run or rule change";
    Redo "Redo" [BOTH Z, CTRL Y, SHIFT Z] "Do it again";
    Cut "Cut" [CTRL X] "Copy the selection and clear it";
    Copy "Copy" [CTRL C] "Put the selection on the clipboard, as RLE";
    CopyDescribed "Copy for a Post" [BOTH C] "Copy the whole pattern with its name and comments, or just the selected part";
    Paste "Paste" [CTRL V, PLAIN V] "Paste a pattern, even with a web page's text around it";
    CyclePasteMode "Next Paste Mode" [SHIFT M] "Change between Or, Copy, Xor and And";
    SelectAll "Select All" [CTRL A, PLAIN A] "Select the whole pattern";
    Deselect "Deselect" [CTRL K, PLAIN K] "Remove the selection";
    ShrinkSelection "Shrink Selection" [PLAIN S] "Shrink the selection to the cells in it";
    ClearSelection "Clear Selection" [PLAIN Delete, PLAIN Backspace] "Kill every selected cell";
    ClearOutside "Clear Outside" [SHIFT Delete, SHIFT Backspace] "Kill every cell that is not selected";
    RandomFill "Random Fill" [CTRL Num5] "Fill the selection at random";
    Invert "Invert Selection" [SHIFT I] "Exchange live and dead cells in the selection, or reverse the order of the states";
    Tile "Tile Selection…" [] "Fill the selection with copies of the pattern in it";
    Shift "Shift Selection…" [SHIFT D] "Move the selection by a typed amount";
    AdvanceSelection "Advance Selection" [CTRL Space] "Run the selection alone for one generation";
    AdvanceOutside "Advance Outside" [BOTH Space] "Run all but the selection for one generation";
    AdvancePaste "Advance the Paste" [] "Move the paste one generation on in its phase. Space does so too";
    RewindPaste "Rewind the Paste" [] "Move the paste one generation back in its phase. Shift+Space does so too";
    Future "Live Future" [PLAIN J] "While a paste or a selection is moved, show what will come of it";
    FutureGeneration "Look Ahead By…" [SHIFT J] "Set the generation of the live future. Page Up and Page Down change it";
    Mark "Mark Cells" [SHIFT H] "Mark the live cells of the selection under a History rule, or take their marks away";
    FlipAcross "Flip Left to Right" [PLAIN X] "Mirror the selection or the paste";
    FlipDown "Flip Top to Bottom" [PLAIN Y] "Mirror the selection or the paste";
    RotateClockwise "Rotate Clockwise" [SHIFT Period, PLAIN Period] "Turn the selection or the paste a quarter turn right, or triangles a sixth";
    RotateAnticlockwise "Rotate Anticlockwise" [SHIFT Comma, PLAIN Comma] "Turn the selection or the paste a quarter turn left, or triangles a sixth";
    ToggleCentre "Toggle the Centre Cell" [PLAIN D, PLAIN Insert] "Draw without a mouse: Alt and an arrow key move by one cell";
    Fold "Fold Along a Line…" [] "Fold the board like a sheet of paper";
    Random "Reset Random" [BOTH R] "Start again from random cells";
    Clear "Clear" [] "Start again from an empty board";

    PanTool "Pan" [PLAIN F5] "Drag to move the view, click to toggle a cell";
    DrawTool "Draw" [PLAIN F2] "Draw with the brush. A fine stroke that starts on a live cell erases";
    EraseTool "Erase" [PLAIN E] "Erase with the brush";
    LineTool "Line" [PLAIN F3] "Drag to draw a straight line";
    FloodTool "Flood Fill" [SHIFT L] "Click to fill a region of like cells. A selection holds the fill in";
    SelectTool "Select" [PLAIN F4] "Drag to select, and drag the selection to move it";
    LabelTool "Label" [SHIFT T] "Click to write a label. Drag one to move it, and click it again to change its text";
    ArrowTool "Arrow" [SHIFT A] "Drag to draw an arrow or a line over the cells. Drag one, or its ends, to move it";
    TrackTool "Track a Cell" [] "Click a cell to count the generations in which it is live";
    FoldTool "Fold by Clicking" [] "Click to fold along a column, or with Shift along a row";
    NextTool "Next Tool" [] "Go on to the next tool in the toolbar";

    PickTool "Pick a State" [PLAIN C] "Click a cell to draw in its state";
    PreviousState "Previous State" [PLAIN Q] "Draw in the state before this one";
    NextState "Next State" [PLAIN W] "Draw in the state after this one";
    PlayPause "Play or Pause" [PLAIN Enter] "Run the board, or stop it";
    PlayBackwards "Play Backwards" [SHIFT Enter] "Run a reversible rule back in time, past generation 0 too";
    NextGeneration "Next Generation" [PLAIN Space] "One generation on";
    Step "Step" [PLAIN Tab] "On by the step size, or if that is 1, by one frame at this speed";
    StepBack "Step Back" [PLAIN B] "Back by the step size, or if that is 1, by one frame at this speed";
    StepSize "Step Size…" [SHIFT S] "Type the generations of a step, such as 30 to see a gun stand still";
    SetSpeed "Speed…" [SHIFT P] "Type the steps a second, or the interval between them";
    PreviousGeneration "Previous Generation" [SHIFT Space] "One generation back. At the first, offer to find a parent";
    Reset "Reset" [CTRL R] "Return to the first generation";
    GoToGeneration "Go to Generation…" [CTRL G] "Jump to any generation, earlier or later";
    Faster "Faster" [PLAIN Plus, PLAIN Equals] "Raise the speed";
    Slower "Slower" [PLAIN Minus] "Lower the speed";
    Exponential "Ever Faster" [] "Double the speed again and again, which suits regular patterns";
    Stop "Stop" [PLAIN Escape] "Stop playing, pasting or any long job";
    EditRule "Edit the Rule" [PLAIN R] "Choose, type or draw a rule";
    EditTable "Edit the Rule's Table" [] "Choose what becomes of each of the 512 neighbourhoods";
    Conway "Rule: Conway's Life" [] "Switch to B3/S23 and keep the board";
    GreenRed "Rule: Green vs. Red" [] "Switch to B36/S236 and keep the board";

    History "History Rule" [PLAIN H] "Show where cells have been, with marks to draw in; or return to two states";
    ZoomIn "Zoom In" [PLAIN CloseBracket] "Also the wheel, or a pinch";
    ZoomOut "Zoom Out" [PLAIN OpenBracket] "Also the wheel, or a pinch";
    ActualSize "1 Pixel a Cell" [PLAIN Num1] "Zoom to a scale of 1 : 1";
    Scale2 "2 Pixels a Cell" [PLAIN Num2] "Zoom to a scale of 2 : 1";
    Scale4 "4 Pixels a Cell" [PLAIN Num4] "Zoom to a scale of 4 : 1";
    Scale8 "8 Pixels a Cell" [PLAIN Num8] "Zoom to a scale of 8 : 1";
    Scale16 "16 Pixels a Cell" [PLAIN Num6] "Zoom to a scale of 16 : 1";
    Scale32 "32 Pixels a Cell" [PLAIN Num3] "Zoom to a scale of 32 : 1";
    Fit "Fit Pattern" [PLAIN F, CTRL F] "Show the whole pattern";
    FitSelection "Fit Selection" [SHIFT F, BOTH F] "Show the whole selection";
    Follow "Follow" [PLAIN T] "Lock on to the selected spaceship, or else keep the whole pattern in view";
    Middle "Go to the Origin" [PLAIN M, CTRL M] "Centre the view on 0, 0";
    GoToCell "Go to Cell…" [PLAIN G] "Centre the view on any coordinates";
    NextCluster "Next Cluster" [PLAIN N] "Hop to the next group of cells on a sparse board";
    Grid "Grid Lines" [PLAIN L, CTRL L] "Part the cells by lines when they are large";
    Labels "Labels and Arrows" [] "Show the labels, arrows and lines that are saved with the pattern";
    KeepView "Always Open With This View" [] "Save this view and speed with the pattern, for here and for the forums";
    Hexagons "Hexagons" [] "Draw hexagonal rules in hexagons";
    Icons "State Icons" [] "Draw states with the icons of the rule's file, when cells are large";
    Minimap "Minimap" [] "Show the whole pattern in a corner when it is not all in view";
    Graph "Population Graph" [PLAIN P] "Plot the population over time";
    LogGraph "Log Scale" [] "Plot the population on a logarithmic scale";
    TrueColours "True Colours" [] "Show a flashing background as it is. The whole view may flash";
    ColourPlain "Colour Plainly" [] "One colour for live cells";
    ColourAge "Colour by Age" [] "Young cells are bright, and old ones blue";
    ColourActivity "Colour by Activity" [] "Cells glow where they have changed of late";
    ColourEnvelope "Colour the Envelope" [] "Shade every cell that has lived";
    DarkTheme "Dark Theme" [] "Light cells on a dark board";
    LightTheme "Light Theme" [] "Dark cells on a light board";
    ColourBlindTheme "Colour-blind Safe Theme" [] "Blue, orange and white, in steps of brightness";
    ChooseColours "Change Colours" [] "Choose your own colours for cells, the selection and a paste";
    ChooseSprite "Picture for Live Cells…" [] "Draw live cells with a PNG or JPEG";
    SidePanel "Side Panel" [PLAIN F9] "Show or hide the panel at the right";
    FullScreen "Full Screen" [PLAIN F11] "Fill the screen";

    Identify "Identify" [BOTH I] "Find the period and speed of the selection or the board, or what it settles into";
    Find "Find" [] "Show or hide the panel that finds placements, parents, still lifes, oscillators and spaceships";
    FindPlacements "Find Every Placement" [PLAIN O] "Try the paste, or else common catalysts, in every place, orientation and phase";
    FindParent "Find a Parent" [SHIFT B] "Find a pattern that turns into the selection or the board";
    FindStillLife "Complete a Still Life" [SHIFT U] "Add as few cells as will make the selection or the board stable";
    FindPeriodic "Find an Oscillator or Spaceship" [SHIFT O] "Search the selection for an object of the period and speed in the Find panel";
    MeasureShips "Glider Arithmetic" [SHIFT G] "Give the direction, lane and timing of the selected spaceship, or of those of a reaction";
    Unstable "Mark Unstable Cells" [PLAIN U] "Outline the cells that are born or die in the next generation";
    Explore "Rule Explorer" [BOTH L] "Watch 64 rules at once, and pick one";
    Search "Soup Search" [] "Run random soups under this rule, and watch their census grow";
    OpenSoup "Open a Search's Soup…" [] "Open a soup that glidefield search reported";

    Manual "Manual" [SHIFT F1] "Read the manual, starting at its page on the window";
    Commands "All Commands…" [BOTH P, PLAIN F1] "Search everything that the window can do";
    Controls "Mouse and Keys" [PLAIN Questionmark] "A short guide";
    Keys "Change Keys…" [CTRL Comma] "Give any command your own keys, or take Golly's";
    Doctor "Version and GPU Test…" [] "Show the version, and test each GPU kernel against the reference, as for a bug report";
}

impl Action {
    /// Whether the action leaves every board and tab alone, and so may be done while a script runs.
    #[rustfmt::skip]
    pub(crate) fn leaves_boards_alone(self) -> bool {
        use Action::*;
        matches!(self, ZoomIn | ZoomOut | ActualSize | Fit | FitSelection | Middle | Grid | Hexagons | Icons | Minimap | Graph
            | DarkTheme | LightTheme | ColourBlindTheme | SidePanel | FullScreen | PanTool | Stop | Quit
            | Scale2 | Scale4 | Scale8 | Scale16 | Scale32 | LogGraph | Labels)
    }
}
