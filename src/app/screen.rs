//! A window's surface on one device: finding an adapter that can really show it, and showing frames on it.

use std::sync::Arc;
use std::time::{Duration, Instant};

use glidefield_device::{self as device, DeviceError, Gpu, Submission};
use wgpu::CurrentSurfaceTexture as Acquired;
use winit::window::Window;

use crate::vsync::Vsync;

/// Frames after which a surface is known to work: more than any swapchain can hand out before one is really shown.
const FRAMES_TO_PROVE: u32 = 8;
/// A surface is given up once it has refused this many frames in a row, over more than [`GIVE_UP_AFTER`].
const GIVE_UP_REFUSALS: u32 = 3;
const GIVE_UP_AFTER: Duration = Duration::from_secs(3);

/// A run of frames that the surface has refused.
struct RefusedFrames {
    count: u32,
    since: Instant,
}

pub(super) struct Screen {
    surface: wgpu::Surface<'static>,
    pub gpu: Gpu,
    pub format: wgpu::TextureFormat,
    /// The adapter's place among those that are allowed.
    pub place: usize,
    /// The size for which the surface is configured.
    size: Option<[u32; 2]>,
    frames: u32,
    /// Whether this adapter has shown the window before, on a device that was then lost.
    pub(crate) has_worked: bool,
    /// The last frame, until it is known to have been drawn.
    last_frame: Option<Submission>,
    /// The frames that have been refused since one was last shown.
    refusals: Option<RefusedFrames>,
    vsync: Vsync,
}

impl Screen {
    /// Opens the first adapter, from the one at `first`, that makes a swapchain for `window`. On a laptop with two
    /// GPUs, one may claim the surface and then refuse it. Why each was passed over is added to `refusals`.
    pub(crate) fn open(
        instance: &wgpu::Instance,
        window: &Arc<Window>,
        first: usize,
        refusals: &mut Vec<String>,
    ) -> Result<Option<Self>, DeviceError> {
        for (place, adapter) in device::allowed_adapters(instance)?.into_iter().enumerate().skip(first) {
            let name = adapter.get_info().name;
            match Self::on(instance, window, adapter, place) {
                Ok(screen) => return Ok(Some(screen)),
                Err(cause) => refusals.push(format!("{name} cannot show the window ({cause})")),
            }
        }
        Ok(None)
    }

    fn on(
        instance: &wgpu::Instance,
        window: &Arc<Window>,
        adapter: wgpu::Adapter,
        place: usize,
    ) -> Result<Self, String> {
        let surface = instance.create_surface(Arc::clone(window)).map_err(|error| error.to_string())?;
        let formats = surface.get_capabilities(&adapter).formats;
        let plain = [wgpu::TextureFormat::Bgra8Unorm, wgpu::TextureFormat::Rgba8Unorm];
        let format = plain.into_iter().find(|format| formats.contains(format));
        let format = format.ok_or("it has no 8-bit colour format for this display")?;
        let gpu = Gpu::on(adapter, true).map_err(|error| error.to_string())?;
        let mut screen = Self {
            surface,
            gpu,
            format,
            place,
            size: None,
            frames: 0,
            has_worked: false,
            last_frame: None,
            refusals: None,
            vsync: Vsync::default(),
        };
        let size: [u32; 2] = window.inner_size().into();
        screen.configure(window, size.map(|side| side.max(1))).map_err(|error| error.to_string())?;
        Ok(screen)
    }

    /// Gives up the surface, which wgpu may panic over if the device has failed.
    pub(crate) fn close(self) {
        if let Err(error) = self.gpu.guarded(|| drop(self.surface)) {
            log::debug!("closing the surface: {error}");
        }
    }

    /// Whether frames are known to have reached the display.
    pub(crate) fn is_proven(&self) -> bool {
        self.frames >= FRAMES_TO_PROVE
    }

    /// Whether the last frame is still on its way. If it was dropped, the device has failed.
    pub(crate) fn is_drawing(&mut self) -> Result<bool, DeviceError> {
        if self.last_frame.is_some() {
            self.gpu.poll()?;
            self.last_frame.take_if(|frame| frame.has_ended());
        }
        Ok(self.last_frame.is_some())
    }

    fn configure(&mut self, window: &Window, size: [u32; 2]) -> Result<(), DeviceError> {
        let usual = self.surface.get_default_config(&self.gpu.adapter, size[0], size[1]);
        let usual = usual.ok_or_else(|| DeviceError::Invalid("the surface is gone".into()))?;
        let config =
            wgpu::SurfaceConfiguration { format: self.format, present_mode: wgpu::PresentMode::AutoVsync, ..usual };
        self.gpu.guarded(|| self.gpu.exclusively(|| self.surface.configure(&self.gpu.device, &config)))?;
        self.size = Some(size);
        self.vsync = Vsync::new(window.current_monitor().and_then(|monitor| monitor.refresh_rate_millihertz()));
        Ok(())
    }

    /// Shows what `paint` draws, and says whether it could. After an error the device has failed.
    pub(crate) fn show(
        &mut self,
        window: &Window,
        size: [u32; 2],
        paint: impl FnOnce(&wgpu::Texture) -> Result<Submission, DeviceError>,
    ) -> Result<bool, DeviceError> {
        let gpu = self.gpu.clone();
        gpu.guarded(|| self.try_show(window, size, paint)).flatten().map_err(|error| gpu.fail(error))
    }

    fn try_show(
        &mut self,
        window: &Window,
        size: [u32; 2],
        paint: impl FnOnce(&wgpu::Texture) -> Result<Submission, DeviceError>,
    ) -> Result<bool, DeviceError> {
        self.gpu.poll()?;
        if self.size != Some(size) {
            self.configure(window, size)?;
        }
        let frame = match self.surface.get_current_texture() {
            Acquired::Success(frame) | Acquired::Suboptimal(frame) => frame,
            Acquired::Occluded => return Ok(false),
            // Some systems hold back the frames of a hidden window.
            Acquired::Timeout if self.has_worked || self.is_proven() => return Ok(false),
            refusal => {
                if !matches!(refusal, Acquired::Timeout) {
                    // The next frame configures the surface again.
                    self.size = None;
                }
                let refused = self.refusals.get_or_insert(RefusedFrames { count: 0, since: Instant::now() });
                refused.count += 1;
                if refused.count >= GIVE_UP_REFUSALS && refused.since.elapsed() > GIVE_UP_AFTER {
                    return Err(DeviceError::Invalid(format!("no frame could be shown: {refusal:?}")));
                }
                return Ok(false);
            }
        };
        // The frame is presented in any case: wgpu cannot discard one on a lost device, and then panics over it.
        let painted = self.gpu.guarded(|| paint(&frame.texture)).flatten();
        // A software adapter takes long to present because it is drawing, and not because of the display.
        if !self.gpu.is_software() {
            std::thread::sleep(self.vsync.delay(Instant::now()));
        }
        window.pre_present_notify();
        let began = Instant::now();
        let texture = frame.texture.clone();
        self.gpu.queue.present(frame);
        self.vsync.note(began, Instant::now());
        // If that failed, wgpu's queue still holds the image, and the swapchain could not be given up.
        self.gpu.check().inspect_err(|_| texture.destroy())?;
        self.last_frame = Some(painted?);
        self.frames = self.frames.saturating_add(1);
        self.refusals = None;
        Ok(true)
    }
}
