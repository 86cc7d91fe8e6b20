// Adds one generation to the past of each cell. A texel is a cell:
//   red    the generations for which it has been live, in 255ths
//   green  its activity, which rises when it changes and fades when it does not
//   blue   whether it has ever been live

struct TrailStep {
    // Where this region's first cell lay in the last one.
    moved: vec2i,
    inverted: u32,
    // 0 after an edit, when cells change and no time passes.
    generations: u32,
}

// Activity halves in about 16 quiet generations.
const FADE = 0.958;

// Not a uniform, for the reason given in draw.wgsl.
@group(0) @binding(0) var<storage, read> update: TrailStep;
@group(0) @binding(1) var cells: texture_2d<f32>;
@group(0) @binding(2) var earlier: texture_2d<f32>;

@vertex
fn corner(@builtin(vertex_index) index: u32) -> @builtin(position) vec4f {
    return vec4f(f32(index & 1u) * 4.0 - 1.0, f32(index >> 1u) * 4.0 - 1.0, 0.0, 1.0);
}

@fragment
fn accumulate(@builtin(position) pixel: vec4f) -> @location(0) vec4f {
    let cell = vec2i(pixel.xy);
    let before = cell + update.moved;
    var past = vec4f(0.0);
    if all(before >= vec2i(0)) && all(before < vec2i(textureDimensions(earlier))) {
        past = textureLoad(earlier, before, 0);
    }
    let live = (textureLoad(cells, cell, 0).r > 0.5) != (update.inverted != 0u);
    let age = select(0.0, max(past.r + f32(update.generations) / 255.0, 1.0 / 255.0), live);
    var activity = past.g;
    if update.generations != 0u {
        // Eight bits would round a small value back to itself, so it also falls by a fixed amount.
        activity = select(past.g * FADE - 0.6 / 255.0, mix(past.g, 1.0, 0.4), live != (past.r > 0.0));
    }
    return vec4f(age, activity, max(past.b, f32(live)), 1.0);
}
