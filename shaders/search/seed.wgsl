// Begins soups in free slots. A soup is the SHA-256 hash of the seed and the soup's number in decimal, and the strokes
// say which cells each bit of the hash makes live. The CPU has already hashed the seed's whole blocks.

#import search/shared
#import host { ACROSS, GROUP }

// A soup's `flights` are scratch space here. They hold a block's message schedule from word 0, the message of one or
// two blocks from MESSAGE, and the decimal digits of the soup's number from DIGITS.
const MESSAGE = 64u;
const DIGITS = 96u;

fn rotated(value: u32, by: u32) -> u32 {
    return (value >> by) | (value << (32u - by));
}

fn put_byte(slot: u32, at: u32, byte: u32) {
    soups[slot].flights[MESSAGE + at / 4u] |= byte << (24u - at % 4u * 8u);
}

// Writes the end of the message for the order's soup `nth`, with SHA-256's padding, and returns how many blocks that
// takes.
fn write_message(slot: u32, nth: u32) -> u32 {
    for (var at = 0u; at < 32u; at++) {
        soups[slot].flights[MESSAGE + at] = select(0u, known.tail[at % 16u], at < 16u);
    }
    var carry = 0u;
    var digits = 1u;
    for (var at = 0u; at < 20u; at++) {
        carry += report.number[at] + nth * report.stride[at];
        soups[slot].flights[DIGITS + at] = carry % 10u;
        digits = select(at + 1u, digits, carry % 10u == 0u);
        carry /= 10u;
    }
    let end = known.length.x % 64u + digits;
    for (var at = 0u; at < digits; at++) {
        put_byte(slot, end - 1u - at, 48u + soups[slot].flights[DIGITS + at]);
    }
    put_byte(slot, end, 128u);
    let blocks = select(1u, 2u, end >= 56u);
    let low = known.length.x + digits;
    soups[slot].flights[MESSAGE + 16u * blocks - 2u] = ((known.length.y + u32(low < digits)) << 3u) | (low >> 29u);
    soups[slot].flights[MESSAGE + 16u * blocks - 1u] = low << 3u;
    return blocks;
}

// The word of a block's schedule for one round.
fn scheduled(slot: u32, block: u32, round: u32) -> u32 {
    var next = soups[slot].flights[MESSAGE + 16u * block + round % 16u];
    if round >= 16u {
        let early = soups[slot].flights[round - 15u];
        let late = soups[slot].flights[round - 2u];
        next = soups[slot].flights[round - 16u] + soups[slot].flights[round - 7u]
            + (rotated(early, 7u) ^ rotated(early, 18u) ^ (early >> 3u))
            + (rotated(late, 17u) ^ rotated(late, 19u) ^ (late >> 10u));
    }
    soups[slot].flights[round] = next;
    return next;
}

// SHA-256's compression function, run over the message's `blocks`. Returns the digest.
fn hash(slot: u32, blocks: u32) -> array<vec4<u32>, 2> {
    var front = vec4(known.state[0], known.state[1], known.state[2], known.state[3]);
    var back = vec4(known.state[4], known.state[5], known.state[6], known.state[7]);
    for (var block = 0u; block < blocks; block++) {
        var a = front;
        var e = back;
        for (var round = 0u; round < 64u; round++) {
            let first = e.w + (rotated(e.x, 6u) ^ rotated(e.x, 11u) ^ rotated(e.x, 25u)) + ((e.x & e.y) ^ (~e.x & e.z))
                + known.constants[round] + scheduled(slot, block, round);
            let second = (rotated(a.x, 2u) ^ rotated(a.x, 13u) ^ rotated(a.x, 22u)) + ((a.x & a.y) | ((a.x | a.y) & a.z));
            e = vec4(a.w + first, e.xyz);
            a = vec4(first + second, a.xyz);
        }
        front += a;
        back += e;
    }
    return array(front, back);
}

@compute @workgroup_size(GROUP)
fn seed(@builtin(global_invocation_id) id: vec3<u32>) {
    let slot = id.x;
    sign_off(slot);
    if soups[slot].state != FREE {
        return;
    }
    let nth = atomicAdd(&report.begun, 1u);
    if nth >= report.count {
        return;
    }
    soups[slot].state = RUNNING;
    soups[slot].turn = report.turn + nth;
    soups[slot].generation = 0u;
    soups[slot].landmark = 0u;
    soups[slot].flying = 0u;
    atomicStore(&soups[slot].fallback_reason, 0u);
    atomicStore(&soups[slot].last_tile, 0u);
    for (var side = 0u; side < 4u; side++) {
        atomicStore(&soups[slot].box[side], select(0, ACROSS, side < 2u));
    }
    let digest = hash(slot, write_message(slot, nth));
    var row = 0u;
    var population = 0u;
    for (var at = 0u; at < known.stroke_count; at++) {
        let stroke = known.strokes[at];
        let bits = select(digest[0], digest[1], stroke.bit >= 128u)[stroke.bit / 32u % 4u];
        row |= select(0u, stroke.cells, (bits << (stroke.bit % 32u)) >= 0x80000000u);
        let is_last = at + 1u == known.stroke_count || any(known.strokes[at + 1u].at != stroke.at);
        if is_last && row != 0u {
            flip_row(slot, stroke.at, row);
            population += countOneBits(row);
            row = 0u;
        }
    }
    atomicStore(&soups[slot].population, i32(population));
}
