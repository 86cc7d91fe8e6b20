//! The system's window and its event loop. A frame is drawn only when input or the document asks for one.
//!
//! The window outlives its GPU device. Each frame starts by checking the device, and replaces the [`Screen`] if it has
//! failed. The same adapter is asked for several times, since its driver may be resetting. An adapter is passed over
//! for the next if its screens fail before they are known to work. Only when no adapter is left does the window close.

use std::sync::Arc;
use std::time::{Duration, Instant};

use egui::ViewportId;
use egui_winit::{ActionRequested, accesskit_winit};
use glidefield_device::{self as device, DeviceError};
use glidefield_render::Sprite;
use winit::application::ApplicationHandler;
use winit::dpi::LogicalSize;
use winit::event::WindowEvent;
use winit::event_loop::{ActiveEventLoop, ControlFlow, EventLoop, EventLoopProxy};
use winit::window::{Icon, Window, WindowId};

use crate::action::Action;
use crate::compositor::Compositor;
use crate::error::AppError;
use crate::launch::Launch;
use crate::screen::Screen;
use crate::settings::Folders;
use crate::workspace::{App, WindowHost};

/// The least time between two attempts to replace a lost GPU device on the same adapter.
const RETRY_INTERVAL: Duration = Duration::from_secs(2);
/// How many times a graphics adapter that has worked is tried again, in case its driver is resetting, before the next
/// adapter is used.
const RETRIES: u32 = 5;

/// The time between checks on whether the GPU has finished the last frame.
const FRAME_POLL_INTERVAL: Duration = Duration::from_millis(100);

/// The size of a new window, in points.
const USUAL_SIZE: [u32; 2] = [1280, 720];

enum ShellEvent {
    RepaintAt(Instant),
    /// Closes the window with no questions, because the system wants the program gone and nobody may be there to
    /// answer.
    End,
    AccessKit(accesskit_winit::Event),
}

impl From<accesskit_winit::Event> for ShellEvent {
    fn from(event: accesskit_winit::Event) -> Self {
        Self::AccessKit(event)
    }
}

/// Opens the window, and returns when it is closed. `register` is called once, with a function that closes the window
/// from any thread. Closing that way lets a save finish, and keeps unsaved edits in the autosave.
pub fn run(launch: Launch, register: impl FnOnce(Box<dyn Fn() + Send + Sync>)) -> Result<(), AppError> {
    // Fail before any window opens if the picture for live cells cannot be read.
    launch.sprite.as_deref().map(Sprite::open).transpose()?;
    let mut events = EventLoop::with_user_event();
    // Turn off macOS's default menu, which would take Cmd+Q and end the program with no question about unsaved work.
    #[cfg(target_os = "macos")]
    winit::platform::macos::EventLoopBuilderExtMacOS::with_default_menu(&mut events, false);
    let events = events.build().map_err(|error| AppError::NoDisplay(error.to_string()))?;
    let proxy = events.create_proxy();
    register(Box::new(move || drop(proxy.send_event(ShellEvent::End))));
    let mut shell =
        Shell { launch: Some(launch), proxy: events.create_proxy(), open: None, failure: None, repaint: None };
    events.run_app(&mut shell).map_err(|error| AppError::Window(error.to_string()))?;
    shell.failure.map_or(Ok(()), Err)
}

struct Shell {
    launch: Option<Launch>,
    proxy: EventLoopProxy<ShellEvent>,
    open: Option<Open>,
    failure: Option<AppError>,
    /// The earliest time at which a frame has been asked for.
    repaint: Option<Instant>,
}

/// The state of the search for a graphics adapter that can show the window, after a GPU device has failed.
#[derive(Default)]
struct ScreenRecovery {
    /// The index of the first graphics adapter to try.
    first: usize,
    /// How many more times the adapter at index `first` is tried before a later one is accepted.
    tries: u32,
    /// The failures so far, in words, to tell the user.
    faults: Vec<String>,
    /// How many devices in a row have failed before showing enough frames to be known to work.
    unproven: u32,
    /// The index of the graphics adapter that was last known to show frames.
    worked: Option<usize>,
}

impl ScreenRecovery {
    /// Decides which graphics adapter to try after the screen `old` has failed with `failure`. The same adapter is
    /// retried, unless it failed before it was known to work, either twice in a row or with an `Invalid` error. Then
    /// the search moves on to the next adapter.
    fn begin(&mut self, old: &Screen, failure: &DeviceError) {
        // `unproven` counts the GPU devices in a row that failed before they were known to work.
        self.unproven = if old.is_proven() { 0 } else { self.unproven + 1 };
        if old.is_proven() {
            // `place` is an index in the list of graphics adapters.
            self.worked = Some(old.place);
        }
        if self.unproven > 1 || (self.unproven == 1 && matches!(failure, DeviceError::Invalid(_))) {
            let faults = vec![format!("{} cannot show the window ({failure})", old.gpu.name())];
            *self = Self { first: old.place + 1, faults, ..Self::default() };
        } else {
            self.first = old.place;
            self.tries = RETRIES;
            self.faults = vec![failure.to_string()];
        }
    }
}

/// The open window, with the app inside it and all that draws it.
struct Open {
    app: App,
    input: egui_winit::State,
    info: egui::ViewportInfo,
    compositor: Compositor,
    /// The surface and its GPU device. It is `None` from when a GPU device fails until it is replaced.
    screen: Option<Screen>,
    /// The time of the last attempt to replace a failed GPU device.
    searched: Option<Instant>,
    search: ScreenRecovery,
    instance: wgpu::Instance,
    window: Arc<Window>,
}

fn icon() -> Option<Icon> {
    let image = image::load_from_memory(glidefield_assets::ICON).ok()?.into_rgba8();
    Icon::from_rgba(image.to_vec(), image.width(), image.height()).ok()
}

/// The size for the window: `wanted`, except that a side which exceeds the monitor's size `screen` shrinks to leave
/// room for a title bar and a task bar. An unknown or zero monitor size is ignored.
fn fitted(wanted: [u32; 2], screen: Option<[u32; 2]>) -> [u32; 2] {
    let Some(screen) = screen.filter(|screen| !screen.contains(&0)) else { return wanted };
    const USABLE_PERCENT: [u32; 2] = [98, 90];
    [0, 1]
        .map(|axis| if wanted[axis] > screen[axis] { screen[axis] * USABLE_PERCENT[axis] / 100 } else { wanted[axis] })
}

fn no_screen(refusals: &[String]) -> AppError {
    AppError::NoScreen(refusals.join("; "))
}

impl Open {
    /// Creates the window, finds a graphics adapter that can draw on it, starts the app, and shows the window at its
    /// remembered size.
    fn new(events: &ActiveEventLoop, launch: Launch, proxy: &EventLoopProxy<ShellEvent>) -> Result<Self, AppError> {
        // Create the window hidden, because AccessKit (for screen readers) must be attached before the window is first
        // shown.
        let attributes = Window::default_attributes()
            .with_title("glidefield")
            .with_window_icon(icon())
            .with_inner_size(LogicalSize::<u32>::from(USUAL_SIZE))
            .with_min_inner_size(LogicalSize::new(640, 400))
            .with_visible(false);
        #[cfg(all(unix, not(target_vendor = "apple")))]
        let attributes =
            winit::platform::x11::WindowAttributesExtX11::with_name(attributes, "glidefield", "glidefield");
        let window = Arc::new(events.create_window(attributes).map_err(|error| AppError::Window(error.to_string()))?);
        let instance = device::instance();
        let mut refusals = Vec::new();
        // Open a drawing surface for the window. The 0 is the index of the first graphics adapter to try.
        let screen = Screen::open(&instance, &window, 0, &mut refusals)?.ok_or_else(|| no_screen(&refusals))?;

        let context = egui::Context::default();
        let waker = proxy.clone();
        context.set_request_repaint_callback(move |request| {
            if let Some(at) = Instant::now().checked_add(request.delay) {
                drop(waker.send_event(ShellEvent::RepaintAt(at)));
            }
        });
        let longest = screen.gpu.device.limits().max_texture_dimension_2d as usize;
        let density = Some(window.scale_factor() as f32);
        let mut input =
            egui_winit::State::new(context.clone(), ViewportId::ROOT, &window, density, window.theme(), Some(longest));
        input.init_accesskit(events, &window, proxy.clone());
        let host = WindowHost {
            gpu: Some((screen.gpu.clone(), screen.format)),
            folders: Folders::of_user(),
            system_dialogs: true,
            golly: glidefield_format::golly_rules().iter().filter_map(|rules| Some(rules.parent()?.into())).collect(),
        };
        let mut app = App::new(&context, launch, host);
        if !refusals.is_empty() {
            app.report_device_change(&refusals, &screen.gpu);
        }
        let screen_size = window.current_monitor().or_else(|| window.primary_monitor()).map(|monitor| monitor.size());
        let room = screen_size.map(|size| size.to_logical::<u32>(window.scale_factor()).into());
        let [width, height] = fitted(app.window_size().unwrap_or(USUAL_SIZE), room);
        let _ = window.request_inner_size(LogicalSize::new(width, height));
        window.set_visible(true);
        let compositor = Compositor::new(&screen.gpu, screen.format);
        Ok(Self {
            app,
            input,
            info: egui::ViewportInfo::default(),
            compositor,
            screen: Some(screen),
            searched: None,
            search: ScreenRecovery::default(),
            instance,
            window,
        })
    }

    /// Replaces the GPU device if it has failed: on the same adapter while its driver may recover, and otherwise on the
    /// next. Retries are spaced out, so this may return `Ok` while there is still no device. An error means that no
    /// adapter is left.
    fn replace_failed_device(&mut self) -> Result<(), AppError> {
        if let Some(failure) = self.screen.as_ref().and_then(|screen| screen.gpu.check().err()) {
            // Close the old surface before opening another, because a window can have only one at a time.
            if let Some(old) = self.screen.take() {
                // `self.search` holds the state of the retries: the index of the `first` adapter to try, the `tries`
                // left on that adapter, and the `faults` to report.
                self.search.begin(&old, &failure);
                old.close();
            }
        }
        let ScreenRecovery { first, tries, faults, worked, .. } = &mut self.search;
        if self.screen.is_some() || (*tries > 0 && self.searched.is_some_and(|last| last.elapsed() < RETRY_INTERVAL)) {
            return Ok(());
        }
        let known = faults.len();
        let last_try = *tries <= 1;
        self.searched = Some(Instant::now());
        *tries = tries.saturating_sub(1);
        match Screen::open(&self.instance, &self.window, *first, faults) {
            Ok(Some(mut screen)) if last_try || screen.place == *first => {
                screen.has_worked = *worked == Some(screen.place);
                self.compositor.move_to(&screen.gpu, screen.format);
                self.app.replace_device(&screen.gpu, screen.format);
                self.app.report_device_change(faults, &screen.gpu);
                self.screen = Some(screen);
            }
            _ if last_try => return Err(no_screen(faults)),
            _ => faults.truncate(known),
        }
        Ok(())
    }

    /// Checks whether the GPU has finished the last frame, and asks for a redraw if the device failed, so that an idle
    /// window is not left without its frame. Returns when to check again, or `None` if the frame is no longer being
    /// drawn.
    fn watch_last_frame(&mut self) -> Option<Instant> {
        let drawing = self.screen.as_mut()?.is_drawing().inspect_err(|_| self.window.request_redraw());
        if drawing == Ok(true) { Some(Instant::now() + FRAME_POLL_INTERVAL) } else { None }
    }

    /// Runs one frame: replaces a failed GPU device, gives egui the input, runs the app, and presents the result unless
    /// the window is minimised. An error means that no graphics adapter can show the window any more.
    fn redraw(&mut self) -> Result<(), AppError> {
        let context = self.input.egui_ctx().clone();
        let size: [u32; 2] = self.window.inner_size().into();
        self.replace_failed_device()?;
        egui_winit::update_viewport_info(&mut self.info, &context, &self.window, false);
        let mut input = self.input.take_egui_input(&self.window);
        // Keep the events after a button's release for the next frame. egui places a click where the pointer ends the
        // frame, so on a slow display later moves would misplace the click.
        let release =
            input.events.iter().position(|event| matches!(event, egui::Event::PointerButton { pressed: false, .. }));
        if let Some(release) = release {
            self.input.egui_input_mut().events = input.events.split_off(release + 1);
            context.request_repaint();
        }
        input.viewports.insert(ViewportId::ROOT, self.info.clone());
        let mut output = context.run_ui(input, |ui| self.app.show(ui));
        self.input.handle_platform_output(&self.window, std::mem::take(&mut output.platform_output));

        let commands = std::mem::take(&mut output.viewport_output).into_values().flat_map(|viewport| viewport.commands);
        let mut requests = Vec::new();
        egui_winit::process_viewport_commands(&context, &mut self.info, commands, &self.window, &mut requests);
        if requests.iter().any(|request| matches!(request, ActionRequested::Paste)) {
            let text = self.input.clipboard_text().unwrap_or_default();
            self.input.egui_input_mut().events.push(egui::Event::Paste(text));
            context.request_repaint();
        }

        self.compositor.take_textures(&mut output);
        if size.contains(&0) || self.window.is_minimized() == Some(true) {
            return Ok(());
        }
        let paint = |target: &wgpu::Texture| self.compositor.paint(&context, output, target);
        // Draw the frame. An error needs no handling here: the GPU device records its failure, and the next frame
        // replaces the device.
        match self.screen.as_mut().map(|screen| (screen.show(&self.window, size, paint), screen.is_proven())) {
            Some((Ok(true), true)) => {}
            // Keep drawing until enough frames have been shown to know that the surface works.
            Some((Ok(true), false)) => context.request_repaint(),
            _ => context.request_repaint_after(Duration::from_millis(100)),
        }
        Ok(())
    }
}

impl ApplicationHandler<ShellEvent> for Shell {
    /// Opens the window, the first time that the event loop resumes. If that fails, the error is kept and the loop
    /// ends.
    fn resumed(&mut self, events: &ActiveEventLoop) {
        match self.launch.take().map(|launch| Open::new(events, launch, &self.proxy)) {
            Some(Ok(open)) => {
                self.open = Some(open);
                self.repaint = Some(Instant::now());
            }
            Some(Err(error)) => {
                self.failure = Some(error);
                events.exit();
            }
            None => {}
        }
    }

    /// Handles an event from another thread: a request for a frame, a message from the screen reader, or the order to
    /// close.
    fn user_event(&mut self, events: &ActiveEventLoop, signal: ShellEvent) {
        use accesskit_winit::WindowEvent::{AccessibilityDeactivated, ActionRequested, InitialTreeRequested};
        let at = match (signal, &mut self.open) {
            (ShellEvent::RepaintAt(at), _) => at,
            (ShellEvent::AccessKit(event), Some(open)) => {
                match event.window_event {
                    InitialTreeRequested => open.input.egui_ctx().enable_accesskit(),
                    AccessibilityDeactivated => open.input.egui_ctx().disable_accesskit(),
                    ActionRequested(request) => open.input.on_accesskit_action_request(request),
                }
                Instant::now()
            }
            (ShellEvent::AccessKit(_), None) => return,
            (ShellEvent::End, _) => return events.exit(),
        };
        self.repaint = Some(self.repaint.map_or(at, |earlier| earlier.min(at)));
    }

    /// Handles an event of the window: draws a frame, starts to quit, or passes input to egui. Ends the event loop once
    /// the app has quit or drawing has failed for good.
    fn window_event(&mut self, events: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        let Some(open) = &mut self.open else { return };
        match event {
            WindowEvent::RedrawRequested if self.failure.is_some() => {}
            WindowEvent::RedrawRequested => self.failure = open.redraw().err(),
            WindowEvent::CloseRequested => {
                open.app.perform(Action::Quit);
                open.window.request_redraw();
            }
            WindowEvent::Destroyed => events.exit(),
            _ if open.input.on_window_event(&open.window, &event).repaint => open.window.request_redraw(),
            _ => {}
        }
        if open.app.has_quit() || self.failure.is_some() {
            events.exit();
        }
    }

    /// Requests a redraw if one is due, and tells the event loop to sleep until the next redraw or the next check on
    /// the GPU.
    fn about_to_wait(&mut self, events: &ActiveEventLoop) {
        if let Some(open) = &self.open
            && self.repaint.take_if(|at| *at <= Instant::now()).is_some()
        {
            open.window.request_redraw();
        }
        let look = self.open.as_mut().and_then(Open::watch_last_frame);
        let wake = self.repaint.into_iter().chain(look).min();
        events.set_control_flow(wake.map_or(ControlFlow::Wait, ControlFlow::WaitUntil));
    }

    /// Closes the window and its drawing surface, as the event loop ends.
    fn exiting(&mut self, _: &ActiveEventLoop) {
        if let Some(open) = &mut self.open {
            open.app.keep_tabs_on_closing();
        }
        // Drop the window's state (with its clipboard) and close its surface now. Both must go before the connection to
        // the display closes.
        let screen = self.open.take().and_then(|mut open| open.screen.take());
        if let Some(screen) = screen {
            screen.close();
        }
    }
}
