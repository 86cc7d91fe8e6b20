//! A window's surface on one device: finding an adapter that can really show it, and showing frames on it.

use std::sync::Arc;
use std::time::{Duration, Instant};

use glidefield_device::{self as device, DeviceError, Gpu, Submission};
use wgpu::CurrentSurfaceTexture as Acquired;
use winit::window::Window;

use crate::vsync::Vsync;

/// The number of presented frames after which a surface is known to work. It is more than any swapchain can hand out
/// before one is really shown.
const FRAMES_TO_PROVE: u32 = 8;
/// A surface is treated as failed once it has refused this many frames in a row, over more than [`GIVE_UP_AFTER`].
const GIVE_UP_REFUSALS: u32 = 3;
/// The least time for which a surface must go on refusing frames before it is treated as failed.
const GIVE_UP_AFTER: Duration = Duration::from_secs(3);

/// A count of the frames in a row for which the surface gave no texture to draw on, and the time of the first.
struct RefusedFrames {
    count: u32,
    since: Instant,
}

/// The window's drawing surface, with the GPU device that draws on it.
pub(super) struct Screen {
    surface: wgpu::Surface<'static>,
    pub gpu: Gpu,
    pub format: wgpu::TextureFormat,
    /// The index of this screen's graphics adapter, in the list of adapters that the program may use.
    pub place: usize,
    /// The size, in pixels, for which the surface is configured. `None` makes the next frame configure it again.
    size: Option<[u32; 2]>,
    /// How many frames have been presented.
    frames: u32,
    /// Whether this adapter has shown the window before, on a device that was then lost.
    pub(crate) has_worked: bool,
    /// The GPU work of the last frame, kept until that work is known to have finished.
    last_frame: Option<Submission>,
    /// The frames for which the surface has given no texture since a frame was last shown, if there are any.
    refusals: Option<RefusedFrames>,
    vsync: Vsync,
}

impl Screen {
    /// Opens a screen on the first graphics adapter that can make a swapchain for `window`, trying them from index
    /// `first`. On a laptop with two GPUs, one may claim the surface and then refuse it. The reason why each adapter
    /// failed is added to `refusals`. Returns `None` if all fail.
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

    /// Creates a device on `adapter`, and a configured surface for `window`. `place` is the adapter's index among those
    /// that may be used. The error says why this adapter cannot show the window.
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

    /// Drops the surface, and catches the panic that wgpu may raise in doing so if the device has failed.
    pub(crate) fn close(self) {
        if let Err(error) = self.gpu.guarded(|| drop(self.surface)) {
            log::debug!("closing the surface: {error}");
        }
    }

    /// Whether frames are known to have reached the display.
    pub(crate) fn is_proven(&self) -> bool {
        self.frames >= FRAMES_TO_PROVE
    }

    /// Whether the GPU is still drawing the last frame. An error means that the device has failed, and the frame may be
    /// lost.
    pub(crate) fn is_drawing(&mut self) -> Result<bool, DeviceError> {
        if self.last_frame.is_some() {
            self.gpu.poll()?;
            self.last_frame.take_if(|frame| frame.has_ended());
        }
        Ok(self.last_frame.is_some())
    }

    /// Configures the surface for frames of `size` pixels with vsync, and starts the timing of frames afresh for the
    /// window's monitor.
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

    /// Presents one frame of `size` pixels, which `paint` draws on the surface's texture. Returns false if the surface
    /// gave no texture this time, as when the window is hidden. After an error the device is marked as failed.
    pub(crate) fn show(
        &mut self,
        window: &Window,
        size: [u32; 2],
        paint: impl FnOnce(&wgpu::Texture) -> Result<Submission, DeviceError>,
    ) -> Result<bool, DeviceError> {
        let gpu = self.gpu.clone();
        gpu.guarded(|| self.try_show(window, size, paint)).flatten().map_err(|error| gpu.fail(error))
    }

    /// Gets the surface's next texture, has `paint` draw on it, and presents it. Returns false if the surface gave no
    /// texture. Fails if the device has failed, or if the surface keeps refusing for several seconds. wgpu may panic
    /// here, so the caller must guard the call.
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
            // Skip this frame. A timeout is not a fault on a graphics adapter that has shown frames before, because
            // some systems hold back the frames of a hidden window.
            Acquired::Timeout if self.has_worked || self.is_proven() => return Ok(false),
            refusal => {
                if !matches!(refusal, Acquired::Timeout) {
                    // Forget the surface's size, so that the next frame configures the surface again.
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
        // The frame is presented even if painting failed: wgpu cannot discard a frame on a lost device, and panics if
        // it must.
        let painted = self.gpu.guarded(|| paint(&frame.texture)).flatten();
        // Wait until just before the display's refresh. Skip the wait on a software adapter, where presenting is slow
        // because the CPU is drawing, and not because of the display.
        if !self.gpu.is_software() {
            std::thread::sleep(self.vsync.delay(Instant::now()));
        }
        window.pre_present_notify();
        let began = Instant::now();
        let texture = frame.texture.clone();
        self.gpu.queue.present(frame);
        self.vsync.note(began, Instant::now());
        // If presenting failed, destroy the texture. Otherwise wgpu's queue would still hold it, and the swapchain
        // could not be released.
        self.gpu.check().inspect_err(|_| texture.destroy())?;
        self.last_frame = Some(painted?);
        self.frames = self.frames.saturating_add(1);
        self.refusals = None;
        Ok(true)
    }
}
