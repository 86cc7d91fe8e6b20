//! The system's window and its event loop. A frame is drawn only when input or the document asks for one.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::{Duration, Instant};

use egui::ViewportId;
use egui_winit::{ActionRequested, accesskit_winit};
use winit::application::ApplicationHandler;
use winit::dpi::LogicalSize;
use winit::event::WindowEvent;
use winit::event_loop::{ActiveEventLoop, ControlFlow, EventLoop, EventLoopProxy};
use winit::window::{Icon, Window, WindowId};

use super::{App, AppError, Compositor, Folders, Host, Launch};
use crate::device::{self, DeviceError, Gpu};
use crate::render::Sprite;

/// A device that is lost again within this time is not replaced until it has passed.
const RETRY: Duration = Duration::from_secs(2);

enum Signal {
    RepaintAt(Instant),
    AccessKit(accesskit_winit::Event),
}

impl From<accesskit_winit::Event> for Signal {
    fn from(event: accesskit_winit::Event) -> Self {
        Self::AccessKit(event)
    }
}

/// Opens the window, and returns when it is closed.
pub fn run(launch: Launch) -> Result<(), AppError> {
    launch.sprite.as_deref().map(Sprite::open).transpose()?;
    let events = EventLoop::with_user_event().build().map_err(|error| AppError::NoDisplay(error.to_string()))?;
    let mut shell =
        Shell { launch: Some(launch), proxy: events.create_proxy(), open: None, failure: None, repaint: None };
    events.run_app(&mut shell).map_err(|error| AppError::Window(error.to_string()))?;
    shell.failure.map_or(Ok(()), Err)
}

struct Shell {
    launch: Option<Launch>,
    proxy: EventLoopProxy<Signal>,
    open: Option<Open>,
    failure: Option<AppError>,
    repaint: Option<Instant>,
}

/// A window's surface on one device.
struct Screen {
    surface: wgpu::Surface<'static>,
    gpu: Gpu,
    format: wgpu::TextureFormat,
    /// The size for which the surface is configured.
    size: Option<[u32; 2]>,
}

impl Screen {
    fn new(instance: &wgpu::Instance, window: &Arc<Window>) -> Result<Self, AppError> {
        let surface = instance.create_surface(Arc::clone(window)).map_err(|_| DeviceError::NoAdapter)?;
        let gpu = Gpu::open(instance, Some(&surface))?;
        let formats = surface.get_capabilities(&gpu.adapter).formats;
        let plain = [wgpu::TextureFormat::Bgra8Unorm, wgpu::TextureFormat::Rgba8Unorm];
        let format = plain.into_iter().find(|format| formats.contains(format));
        let format = format.ok_or_else(|| AppError::Window("the display takes no 8-bit colour format".into()))?;
        Ok(Self { surface, gpu, format, size: None })
    }

    /// The texture of the next frame, if there can be one.
    fn acquire(&mut self, size: [u32; 2]) -> Option<wgpu::SurfaceTexture> {
        if self.size != Some(size) {
            let usual = self.surface.get_default_config(&self.gpu.adapter, size[0], size[1])?;
            let config =
                wgpu::SurfaceConfiguration { format: self.format, present_mode: wgpu::PresentMode::AutoVsync, ..usual };
            self.gpu.exclusively(|| self.surface.configure(&self.gpu.device, &config));
            self.size = Some(size);
        }
        self.gpu.check().ok()?;
        match self.surface.get_current_texture() {
            wgpu::CurrentSurfaceTexture::Success(frame) | wgpu::CurrentSurfaceTexture::Suboptimal(frame) => Some(frame),
            wgpu::CurrentSurfaceTexture::Timeout | wgpu::CurrentSurfaceTexture::Occluded => None,
            _ => {
                self.size = None;
                None
            }
        }
    }
}

struct Open {
    app: App,
    input: egui_winit::State,
    info: egui::ViewportInfo,
    compositor: Compositor,
    screen: Option<Screen>,
    opened: Instant,
    instance: wgpu::Instance,
    window: Arc<Window>,
}

fn icon() -> Option<Icon> {
    let image = image::load_from_memory(include_bytes!("../../assets/icon.png")).ok()?.into_rgba8();
    Icon::from_rgba(image.to_vec(), image.width(), image.height()).ok()
}

impl Open {
    fn new(events: &ActiveEventLoop, launch: Launch, proxy: &EventLoopProxy<Signal>) -> Result<Self, AppError> {
        // AccessKit must be attached before the window is first shown.
        let attributes = Window::default_attributes()
            .with_title("glidefield")
            .with_window_icon(icon())
            .with_inner_size(LogicalSize::new(1280, 720))
            .with_min_inner_size(LogicalSize::new(900, 520))
            .with_visible(false);
        #[cfg(all(unix, not(target_vendor = "apple")))]
        let attributes =
            winit::platform::x11::WindowAttributesExtX11::with_name(attributes, "glidefield", "glidefield");
        let window = Arc::new(events.create_window(attributes).map_err(|error| AppError::Window(error.to_string()))?);
        let instance = device::instance();
        let screen = Screen::new(&instance, &window)?;

        let (context, waker) = (egui::Context::default(), proxy.clone());
        context.set_request_repaint_callback(move |request| {
            drop(Instant::now().checked_add(request.delay).map(|at| waker.send_event(Signal::RepaintAt(at))));
        });
        let longest = screen.gpu.device.limits().max_texture_dimension_2d as usize;
        let density = Some(window.scale_factor() as f32);
        let mut input =
            egui_winit::State::new(context.clone(), ViewportId::ROOT, &window, density, window.theme(), Some(longest));
        input.init_accesskit(events, &window, proxy.clone());
        let host =
            Host { gpu: Some((screen.gpu.clone(), screen.format)), folders: Folders::of_user(), system_dialogs: true };
        let app = App::new(&context, launch, host);
        if let Some([width, height]) = app.window_size() {
            let _ = window.request_inner_size(LogicalSize::new(width, height));
        }
        window.set_visible(true);
        let compositor = Compositor::new(&screen.gpu, screen.format);
        Ok(Self {
            app,
            input,
            info: Default::default(),
            compositor,
            screen: Some(screen),
            opened: Instant::now(),
            instance,
            window,
        })
    }

    /// Replaces a device that has failed, and says whether there is one to draw with.
    fn mend(&mut self) -> bool {
        let failure = self.screen.as_ref().map(|screen| screen.gpu.check());
        if failure == Some(Ok(())) || self.opened.elapsed() < RETRY {
            return failure == Some(Ok(()));
        }
        // A window has one surface at a time.
        (self.screen, self.opened) = (None, Instant::now());
        self.screen = Screen::new(&self.instance, &self.window).ok();
        if let Some(screen) = &self.screen {
            self.compositor.move_to(&screen.gpu, screen.format);
            self.app.replace_device(&screen.gpu, screen.format);
        }
        self.screen.is_some()
    }

    fn redraw(&mut self) {
        let (context, size): (_, [u32; 2]) = (self.input.egui_ctx().clone(), self.window.inner_size().into());
        let drawable = self.mend();
        egui_winit::update_viewport_info(&mut self.info, &context, &self.window, false);
        let mut input = self.input.take_egui_input(&self.window);
        // egui takes a click to be where the pointer ends the frame, so on a slow display what follows one must wait.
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
        // wgpu and egui panic if the device is lost in the middle of a frame. It is then replaced like any other.
        let size = Some(size).filter(|size| drawable && !size.contains(&0));
        let presented = catch_unwind(AssertUnwindSafe(|| self.present(&context, output, size))).unwrap_or_else(|_| {
            self.screen = None;
            false
        });
        if !presented && (size.is_some() || !drawable) {
            context.request_repaint_after(Duration::from_millis(100));
        }
    }

    /// Paints a frame of `size` if there can be one, and says whether it reached the screen.
    fn present(&mut self, context: &egui::Context, output: egui::FullOutput, size: Option<[u32; 2]>) -> bool {
        let Some((screen, size)) = self.screen.as_mut().zip(size) else { return false };
        drop(screen.gpu.device.poll(wgpu::PollType::Poll));
        let Some(frame) = screen.acquire(size) else { return false };
        self.compositor.paint(context, output, &frame.texture);
        self.window.pre_present_notify();
        screen.gpu.queue.present(frame);
        screen.gpu.check().is_ok()
    }
}

impl ApplicationHandler<Signal> for Shell {
    fn resumed(&mut self, events: &ActiveEventLoop) {
        match self.launch.take().map(|launch| Open::new(events, launch, &self.proxy)) {
            Some(Ok(open)) => (self.open, self.repaint) = (Some(open), Some(Instant::now())),
            Some(Err(error)) => {
                self.failure = Some(error);
                events.exit();
            }
            None => {}
        }
    }

    fn user_event(&mut self, _: &ActiveEventLoop, signal: Signal) {
        use accesskit_winit::WindowEvent::{AccessibilityDeactivated, ActionRequested, InitialTreeRequested};
        let at = match (signal, &mut self.open) {
            (Signal::RepaintAt(at), _) => at,
            (Signal::AccessKit(event), Some(open)) => {
                match event.window_event {
                    InitialTreeRequested => open.input.egui_ctx().enable_accesskit(),
                    AccessibilityDeactivated => open.input.egui_ctx().disable_accesskit(),
                    ActionRequested(request) => open.input.on_accesskit_action_request(request),
                }
                Instant::now()
            }
            (Signal::AccessKit(_), None) => return,
        };
        self.repaint = Some(self.repaint.map_or(at, |earlier| earlier.min(at)));
    }

    fn window_event(&mut self, events: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        let Some(open) = &mut self.open else { return };
        match event {
            WindowEvent::RedrawRequested => open.redraw(),
            WindowEvent::CloseRequested => {
                open.app.perform(super::Action::Quit);
                open.window.request_redraw();
            }
            WindowEvent::Destroyed => events.exit(),
            _ if open.input.on_window_event(&open.window, &event).repaint => open.window.request_redraw(),
            _ => {}
        }
        if open.app.has_quit() {
            events.exit();
        }
    }

    fn about_to_wait(&mut self, events: &ActiveEventLoop) {
        if let Some(open) = &self.open
            && self.repaint.take_if(|at| *at <= Instant::now()).is_some()
        {
            open.window.request_redraw();
        }
        events.set_control_flow(self.repaint.map_or(ControlFlow::Wait, ControlFlow::WaitUntil));
    }

    fn exiting(&mut self, _: &ActiveEventLoop) {
        // The clipboard and the surface must go before the connection to the display does.
        self.open = None;
    }
}
