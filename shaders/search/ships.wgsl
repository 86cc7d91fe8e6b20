// The look at each soup, every LOOK generations: which spaceships can be followed by arithmetic, and whether the soup
// has ended.
//
// Any known spaceship that is seen is lifted off the board, unless it may meet one that has been lifted already. Then
// each lifted ship is put back if anything on the board might touch it before the next look. Lifting comes first so
// that spaceships which travel together leave together.
//
// A soup has settled when the last pass changed nothing, no ship was put back, and every lifted ship is beyond all the
// soup's tiles and comes no nearer.

#import search/shapes
#import search/shared
#import host { GROUP, LAST, LOOK, MAX_POPULATION, SIDE }

struct EscapingShip {
    form: u32,
    corner: vec2<i32>,
}

fn flight_of(slot: u32, at: u32) -> EscapingShip {
    let flights = &soups[slot].flights;
    return EscapingShip((*flights)[3u * at], bitcast<vec2<i32>>(vec2((*flights)[3u * at + 1u], (*flights)[3u * at + 2u])));
}

fn keep_flight(slot: u32, at: u32, flight: EscapingShip) {
    soups[slot].flights[3u * at] = flight.form;
    soups[slot].flights[3u * at + 1u] = bitcast<u32>(flight.corner.x);
    soups[slot].flights[3u * at + 2u] = bitcast<u32>(flight.corner.y);
}

// Takes a spaceship's cells off the board if `way` is 1, or puts them back if it is -1. While it is lifted, the soup's
// population counts its largest phase.
fn carry(slot: u32, flight: EscapingShip, way: i32) {
    for (var y = 0u; y < 16u; y++) {
        let row = row_of(flight.form, y);
        if row != 0u {
            flip_row(slot, flight.corner + vec2(0, i32(y)), row);
        }
    }
    atomicAdd(&soups[slot].population, way * i32(known.forms[flight.form].peak - known.forms[flight.form].cells));
}

// A box that holds a spaceship for one period.
fn reach_of(flight: EscapingShip) -> vec4<i32> {
    return known.forms[flight.form].reach + flight.corner.xyxy;
}

// Whether two spaceships might ever come near enough to touch. It errs towards yes, as `MovingBox::may_meet` does on
// the CPU.
fn may_meet(one: EscapingShip, other: EscapingShip) -> bool {
    let shift = known.forms[one.form].shift;
    let other_shift = known.forms[other.form].shift;
    let periods = vec2<i32>(vec2(known.forms[one.form].period, known.forms[other.form].period));
    // Two that jump at the same times keep their boxes as they are.
    let is_in_step = all(shift == other_shift) && periods.x == periods.y;
    let slack = vec2<f32>(select(abs(shift) + abs(other_shift), vec2(0), is_in_step)) + 2.5;
    let least = vec2<f32>(reach_of(other).xy - reach_of(one).zw) - slack;
    let most = vec2<f32>(reach_of(other).zw - reach_of(one).xy) + slack;
    // Time is counted in the product of their periods.
    let gain = shift * periods.y - other_shift * periods.x;
    let is_level = gain == vec2(0);
    let rate = vec2<f32>(select(gain, vec2(1), is_level));
    let since = select(min(least / rate, most / rate), vec2(0.0), is_level);
    let until = select(max(least / rate, most / rate), vec2(1e30), is_level);
    let is_never_near = any(is_level & ((least > vec2(0.0)) | (most < vec2(0.0))));
    return !is_never_near && max(max(since.x, since.y), 0.0) <= min(until.x, until.y);
}

// Lifts the spaceship that `cell` belongs to, if there is one.
fn lift(slot: u32, cell: vec2<i32>) {
    let corner = cell - vec2(MIDDLE, 12);
    let shape = shape_of(flood(rows_at(slot, corner, 0u), 12u));
    let flight = EscapingShip(form_of(shape.rows), corner + shape.moved);
    let flying = soups[slot].flying;
    var is_free = known.forms[flight.form].later != 0u && flying < FLIGHTS;
    for (var at = 0u; at < flying && is_free; at++) {
        is_free = !may_meet(flight, flight_of(slot, at));
    }
    if is_free {
        carry(slot, flight, 1);
        keep_flight(slot, flying, flight);
        soups[slot].flying = flying + 1u;
    }
}

// The first and the last cell of a soup's tiles.
fn extent_of(slot: u32) -> vec4<i32> {
    let box = &soups[slot].box;
    let squares = vec4(atomicLoad(&(*box)[0]), atomicLoad(&(*box)[1]), atomicLoad(&(*box)[2]), atomicLoad(&(*box)[3]));
    return squares * SIDE + vec4(0, 0, SIDE - 1, SIDE - 1);
}

// Whether a live cell is near enough to touch a lifted ship before the next look. Nothing spreads by more than a cell a
// generation, and cells three apart share no neighbour.
fn is_threatened(slot: u32, flight: EscapingShip, extent: vec4<i32>) -> bool {
    let way = known.forms[flight.form].shift * (LOOK / i32(known.forms[flight.form].period));
    let first = max(reach_of(flight).xy + min(way, vec2(0)) - (LOOK + 2), extent.xy);
    let last = min(reach_of(flight).zw + max(way, vec2(0)) + (LOOK + 2), extent.zw);
    if any(first > last) {
        return false;
    }
    var seen = vec4(0u);
    for (var y = first.y / SIDE; y <= last.y / SIDE; y++) {
        for (var x = first.x / SIDE; x <= last.x / SIDE; x++) {
            let tile = tile_at(place_at(slot, vec2(x, y)));
            if tile != 0u {
                let low = max(first - vec2(x, y) * SIDE, vec2(0));
                let high = min(last - vec2(x, y) * SIDE, vec2(SIDE - 1));
                let columns = (32u << u32(high.x)) - (16u << u32(low.x));
                @unroll for (var i = 0u; i < QUADS; i++) {
                    let rows = vec4(0, 1, 2, 3) + i32(4u * i);
                    seen |= cells[start_of(tile, 0u) + i] & select(vec4(0u), vec4(columns), (rows >= low.yyyy) & (rows <= high.yyyy));
                }
            }
        }
    }
    return any(seen != vec4(0u));
}

// Whether a spaceship is beyond all the soup's tiles, and comes no nearer.
fn has_escaped(flight: EscapingShip, extent: vec4<i32>) -> bool {
    let shift = known.forms[flight.form].shift;
    let reach = reach_of(flight);
    return any(((reach.xy > extent.zw + 2) & (shift >= vec2(0))) | ((reach.zw < extent.xy - 2) & (shift <= vec2(0))));
}

// Puts back the lifted ships that are threatened. Returns whether there were any.
fn land(slot: u32) -> bool {
    let extent = extent_of(slot);
    var kept = 0u;
    let flying = soups[slot].flying;
    for (var at = 0u; at < flying; at++) {
        let flight = flight_of(slot, at);
        if is_threatened(slot, flight, extent) {
            carry(slot, flight, -1);
        } else {
            keep_flight(slot, kept, flight);
            kept++;
        }
    }
    soups[slot].flying = kept;
    return kept < flying;
}

@compute @workgroup_size(GROUP)
fn look(@builtin(global_invocation_id) id: vec3<u32>) {
    let slot = id.x;
    sign_off(slot);
    let activity = atomicExchange(&soups[slot].activity, 0u);
    let suspected = min(atomicExchange(&soups[slot].suspected, 0u), SUSPECTS);
    if soups[slot].state == DRAINING {
        soups[slot].state = DONE;
    }
    if soups[slot].state != RUNNING {
        return;
    }
    let generation = soups[slot].generation + LOOK;
    soups[slot].generation = generation;
    for (var at = 0u; at < soups[slot].flying; at++) {
        let flight = flight_of(slot, at);
        keep_flight(slot, at, EscapingShip(known.forms[flight.form].later, flight.corner + known.forms[flight.form].hop));
    }
    var is_asleep = activity == 0u;
    if atomicLoad(&soups[slot].fallback_reason) == 0u {
        for (var at = 0u; at < suspected; at++) {
            let cell = soups[slot].suspects[at];
            lift(slot, vec2<i32>(vec2(cell & 0xffffu, cell >> 16u)));
        }
        // A ship that has been put back may threaten others.
        for (var rounds = 0u; land(slot); rounds++) {
            is_asleep = false;
            if rounds == 8u {
                hand_back(slot, TOO_LARGE);
                break;
            }
        }
    }
    let extent = extent_of(slot);
    for (var at = 0u; at < soups[slot].flying && is_asleep; at++) {
        is_asleep = has_escaped(flight_of(slot, at), extent);
    }
    if atomicLoad(&soups[slot].population) > MAX_POPULATION {
        hand_back(slot, TOO_LARGE);
    } else if generation >= LAST {
        hand_back(slot, TOO_OLD);
    } else if activity != 0u && activity == soups[slot].landmark {
        hand_back(slot, LONG_PERIOD);
    } else if !is_asleep && !(is_inside(extent.xy / SIDE - 1) && is_inside(extent.zw / SIDE + 1)) {
        hand_back(slot, NEAR_THE_EDGE);
    }
    if countOneBits(generation) == 1u || generation % 1024u == 0u {
        soups[slot].landmark = activity;
    }
    soups[slot].state = select(select(RUNNING, DONE, is_asleep), DRAINING, atomicLoad(&soups[slot].fallback_reason) != 0u);
}
