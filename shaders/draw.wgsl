// Draws a sample of the board. Distances are in pixels from the camera's centre, along the board's own axes.
// Colours are mixed as sRGB values, like those of the panels around the board.
// render/software.rs draws the same pixels on the CPU.

struct Scene {
    dead: vec4f,
    live: vec4f,
    outside: vec4f,
    edge: vec4f,
    envelope: vec4f,
    // The ramp for age and activity.
    cold: vec4f,
    warm: vec4f,
    hot: vec4f,
    // The distances to the left, top, right and bottom edges.
    board: vec4f,
    // For each layer: the texel at the camera's centre, texels a pixel, and pixels a texel.
    cells: vec4f,
    trails: vec4f,
    centre: vec2f,
    // The coordinates of the first texel modulo `major_grid`, which is even. They count from a triangle that points
    // down, or from the top left cell of a Margolus block.
    first_cell: vec2f,
    // The width of a thin line.
    density: f32,
    // How far grid lines and sprites have faded in.
    grid: f32,
    sprite: f32,
    // The brightness of a texel that holds a single cell among many.
    floor: f32,
    inverted: u32,
    colouring: u32,
    // Whether the edges meet, which a dashed edge shows.
    joined: u32,
    // 0 for squares, or else `HEXAGONS` or `TRIANGLES`.
    shape: u32,
    // Whether there are more than two states. `sprite` then holds their colours and icons: see render/states.rs.
    states: u32,
    // What the colours of `cells` have been multiplied by, along with their share; or 0 if by neither.
    gain: f32,
    // The cells from one stronger grid line to the next.
    major_grid: f32,
    // Whether the colours of `cells` are to be turned into their counterparts for a light board.
    lightened: u32,
}

const AGE = 1u;
const ACTIVITY = 2u;
const ENVELOPE = 3u;
const HEXAGONS = 1u;
const TRIANGLES = 2u;
// The distance between rows of hexagons that are 1 wide.
const ROW = 0.8660254;

// Not a uniform: Mesa 22's software adapter compiles a shader again for each uniform buffer that it branches on, and
// leaks most of a megabyte each time.
@group(0) @binding(0) var<storage, read> scene: Scene;
@group(0) @binding(1) var cells: texture_2d<f32>;
@group(0) @binding(2) var trails: texture_2d<f32>;
@group(0) @binding(3) var sprite: texture_2d<f32>;
@group(0) @binding(4) var bilinear: sampler;
@group(0) @binding(5) var trilinear: sampler;

// One triangle that covers the viewport.
@vertex
fn corner(@builtin(vertex_index) index: u32) -> @builtin(position) vec4f {
    return vec4f(f32(index & 1u) * 4.0 - 1.0, f32(index >> 1u) * 4.0 - 1.0, 0.0, 1.0);
}

fn texel_at(distance: vec2f) -> vec2f {
    return scene.cells.xy + distance * scene.cells.z;
}

// How live the pixel at `texel` looks, from 0 to 1.
fn brightness(texel: vec2f) -> f32 {
    let size = vec2f(textureDimensions(cells));
    // Blending only where a pixel straddles two texels keeps cells sharp at any scale.
    let seam = round(texel);
    let at = seam + clamp((texel - seam) * max(scene.cells.w, 1.0), vec2f(-0.5), vec2f(0.5));
    var share = min(textureSampleLevel(cells, bilinear, at / size, 0.0).r, 1.0);
    share = select(share, 1.0 - share, scene.inverted != 0u);
    let shaded = mix(share, 1.0, scene.floor * saturate(share * 1e5));
    return select(0.0, shaded, all(texel >= vec2f(0.0)) && all(texel <= size));
}

// Adds the board's edge, and what lies beyond it.
fn framed(colour: vec3f, distance: vec2f) -> vec4f {
    let beyond = max(scene.board.xy - distance, distance - scene.board.zw);
    let depth = max(beyond.x, beyond.y);
    let along = select(distance.x, distance.y, beyond.x > beyond.y);
    let gap = scene.joined != 0u && fract(along / (12.0 * scene.density)) > 0.55;
    let around = select(scene.outside.rgb, scene.edge.rgb, depth < 2.0 * scene.density && !gap);
    return vec4f(select(colour, around, depth > 0.0), 1.0);
}

// Adds a line along the top and left of each square cell, stronger on the major grid.
fn ruled(colour: vec3f, texel: vec2f) -> vec3f {
    let cover = saturate(scene.density + 0.5 - fract(texel) * scene.cells.w);
    let is_major = fract((floor(texel) + scene.first_cell + 0.5) / scene.major_grid) * scene.major_grid < vec2f(1.0);
    let tint = cover * select(vec2f(0.13), vec2f(0.3), is_major);
    let line = mix(scene.dead.rgb, scene.edge.rgb, max(tint.x, tint.y));
    return mix(colour, line, max(cover.x, cover.y) * scene.grid);
}

// The cheapest entry point: plain cells, with no grid.
@fragment
fn distant(@builtin(position) pixel: vec4f) -> @location(0) vec4f {
    let distance = pixel.xy - scene.centre;
    return framed(mix(scene.dead.rgb, scene.live.rgb, brightness(texel_at(distance))), distance);
}

// Plain square cells, with a grid.
@fragment
fn squares(@builtin(position) pixel: vec4f) -> @location(0) vec4f {
    let distance = pixel.xy - scene.centre;
    let texel = texel_at(distance);
    return framed(ruled(mix(scene.dead.rgb, scene.live.rgb, brightness(texel)), texel), distance);
}

fn ramp(heat: f32) -> vec3f {
    return mix(mix(scene.cold.rgb, scene.warm.rgb, saturate(heat * 2.0)), scene.hot.rgb, saturate(heat * 2.0 - 1.0));
}

// The colours that a dead and a live cell have at `distance`, given its past: see trails.wgsl.
fn shades(distance: vec2f) -> mat2x3f {
    let texel = scene.trails.xy + distance * scene.trails.z;
    if scene.colouring == 0u || any(texel < vec2f(0.0)) || any(texel >= vec2f(textureDimensions(trails))) {
        return mat2x3f(scene.dead.rgb, scene.live.rgb);
    }
    let past = textureLoad(trails, vec2i(texel), 0);
    if scene.colouring == AGE {
        return mat2x3f(scene.dead.rgb, ramp(1.0 - log2(max(past.r * 255.0, 1.0)) / 6.0));
    }
    if scene.colouring == ACTIVITY {
        return mat2x3f(mix(scene.dead.rgb, ramp(past.g * 0.7), past.g * 0.7), ramp(past.g));
    }
    return mat2x3f(mix(scene.dead.rgb, scene.envelope.rgb, past.b), scene.live.rgb);
}

fn sample_at(texel: vec2f) -> vec4f {
    let size = vec2f(textureDimensions(cells));
    return textureLoad(cells, vec2i(clamp(texel, vec2f(0.0), size - 1.0)), 0) * f32(all(texel >= vec2f(0.0)) && all(texel < size));
}

fn state_at(texel: vec2f) -> u32 {
    return u32(sample_at(texel).g * 255.0 + 0.5);
}

// The counterpart for a light board of a colour that was chosen for a dark one: see render/palette.rs.
fn on_light(colour: vec3f) -> vec3f {
    return saturate(colour + 1.04 - 1.9 * dot(colour, vec3f(0.2126, 0.7152, 0.0722)));
}

// The colour of a texel of many states: see `Sample::Colours`.
fn ink_at(texel: vec2f) -> vec3f {
    if scene.floor == 0.0 {
        return textureLoad(sprite, vec2(state_at(texel), 0u), 0).rgb;
    }
    let sample = sample_at(texel);
    let mean = sample.gba / select(max(sample.r * scene.gain, 1e-9), 1.0, scene.gain == 0.0);
    let ink = select(mean, on_light(mean), scene.lightened != 0u);
    return mix(scene.dead.rgb, ink, mix(min(sample.r, 1.0), 1.0, scene.floor * saturate(sample.r * 1e5)));
}

// The colour of the pixel at `texel`, which lies `inside` its cell by so much from the middle.
fn coloured(texel: vec2f, inside: vec2f) -> vec3f {
    let seam = round(texel);
    let past = saturate((texel - seam) * max(scene.cells.w, 1.0) + 0.5);
    let above = mix(ink_at(seam - 0.5), ink_at(seam + vec2f(0.5, -0.5)), past.x);
    let plain = mix(above, mix(ink_at(seam + vec2f(-0.5, 0.5)), ink_at(seam + 0.5), past.x), past.y);
    if scene.sprite == 0.0 {
        return plain;
    }
    let side = (textureDimensions(sprite).y - 1u) / 16u;
    let state = state_at(texel);
    var icon = vec3f(0.0);
    for (var tap = 0u; tap < 4u; tap++) {
        let place = clamp(inside + 0.5 + (vec2f(vec2(tap % 2u, tap / 2u)) - 0.5) * 0.5 * scene.cells.z, vec2f(0.0), vec2f(0.999));
        icon += textureLoad(sprite, vec2(state % 16u, state / 16u) * side + vec2(0u, 1u) + vec2u(place * f32(side)), 0).rgb;
    }
    return mix(plain, icon / 4.0, scene.sprite);
}

fn unskewed(offset: vec2f) -> vec2f {
    return vec2f(offset.x - offset.y * 0.5, offset.y * ROW);
}

// The centre of the hexagon that holds `texel`: the nearest in the row above or the row below.
fn hexagon(texel: vec2f) -> vec2f {
    let rows = floor(texel.y - 0.5) + vec2f(0.5, 1.5);
    let columns = floor(texel.x - (texel.y - rows) * 0.5) + 0.5;
    let above = vec2f(columns.x, rows.x);
    let below = vec2f(columns.y, rows.y);
    return select(above, below, length(unskewed(texel - below)) < length(unskewed(texel - above)));
}

// The colour of the cell at `texel`, for a pixel that lies `inside` it by so much from its middle.
fn painted(texel: vec2f, inside: vec2f, distance: vec2f) -> vec3f {
    if scene.states != 0u {
        return coloured(texel, inside);
    }
    let shade = shades(distance);
    var live = shade[1];
    if scene.sprite > 0.0 {
        let level = log2(f32(textureDimensions(sprite).x) * scene.cells.z);
        let picture = textureSampleLevel(sprite, trilinear, inside + 0.5, level);
        live = mix(live, picture.rgb + shade[0] * (1.0 - picture.a), scene.sprite);
    }
    return mix(shade[0], live, brightness(texel));
}

// The colour at `distance` of the triangle whose texel has this `middle`, with a grid line over it by the share `line`.
// `towards_tip` is 1 if the triangle points down, and -1 if it points up.
fn triangle(middle: vec2f, towards_tip: f32, line: f32, distance: vec2f) -> vec3f {
    let offset = texel_at(distance) - middle;
    let place = distance - offset * scene.cells.w;
    if any(place < scene.board.xy) || any(place > scene.board.zw) {
        return scene.outside.rgb;
    }
    // A picture goes around the centroid, which lies a sixth of a row from the middle.
    let inside = vec2f(offset.x, (offset.y + towards_tip / 6.0) * 2.0 * ROW);
    return mix(painted(middle, inside, place), mix(scene.dead.rgb, scene.edge.rgb, 0.22), line);
}

// The pixel at `distance` on a board of triangles: see render/layout.rs. One sloping edge crosses each half of a texel,
// and parts the texel's own triangle from that of the texel beside it.
fn triangles(distance: vec2f) -> vec4f {
    let texel = texel_at(distance);
    let middle = floor(texel) + 0.5;
    let offset = texel - middle;
    let cell = floor(texel) + scene.first_cell;
    let towards_tip = select(-1.0, 1.0, fract((cell.x + cell.y) * 0.5) < 0.25);
    // The distances, in pixels, past the sloping edge and from the nearer end of the row.
    let past_slope = (abs(offset.x) - 0.5 + towards_tip * offset.y) * ROW * scene.cells.w;
    let from_level = (0.5 - abs(offset.y)) * 2.0 * ROW * scene.cells.w;
    let line = saturate(0.5 * scene.density + 0.5 - min(abs(past_slope), from_level)) * scene.grid;
    let own = triangle(middle, towards_tip, line, distance);
    let beside = triangle(middle + vec2f(select(-1.0, 1.0, offset.x > 0.0), 0.0), -towards_tip, line, distance);
    // The board's edge is straight, and clears the triangles' points.
    let clearance = sign(distance.x - (scene.board.x + scene.board.z) * 0.5) * 0.5 * scene.cells.w;
    return framed(mix(own, beside, saturate(past_slope + 0.5)), distance - vec2f(clearance, 0.0));
}

// Everything else: hexagons, triangles, trails, sprites and more than two states.
@fragment
fn detailed(@builtin(position) pixel: vec4f) -> @location(0) vec4f {
    var distance = pixel.xy - scene.centre;
    if scene.shape == HEXAGONS {
        distance = vec2f(distance.x + distance.y / ROW * 0.5, distance.y / ROW);
    }
    if scene.shape == TRIANGLES {
        distance.y /= 2.0 * ROW;
        if scene.floor == 0.0 && scene.cells.w >= 1.5 {
            return triangles(distance);
        }
    }
    var texel = texel_at(distance);
    var place = distance;
    var inside = fract(texel) - 0.5;
    let hexagons = scene.shape == HEXAGONS && scene.floor == 0.0 && scene.cells.w >= 3.0;
    if hexagons {
        let middle = hexagon(texel);
        inside = unskewed(texel - middle);
        place += (middle - texel) * scene.cells.w;
        texel = middle;
    }
    var colour = painted(texel, inside, place);
    if hexagons {
        let reach = max(abs(inside.x), abs(inside.x) * 0.5 + abs(inside.y) * ROW);
        let cover = saturate(0.5 * scene.density + 0.5 - (0.5 - reach) * scene.cells.w);
        colour = mix(colour, mix(scene.dead.rgb, scene.edge.rgb, 0.22), cover * scene.grid);
        // The edge is straight, and clears the hexagons' points.
        let off_board = any(place < scene.board.xy) || any(place > scene.board.zw);
        let clearance = 0.3 * scene.cells.w;
        distance -= sign(distance - (scene.board.xy + scene.board.zw) * 0.5) * clearance;
        colour = select(colour, scene.outside.rgb, off_board);
    } else if scene.grid > 0.0 {
        colour = ruled(colour, texel);
    }
    return framed(colour, distance);
}
