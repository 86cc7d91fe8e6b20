// Lists the tiles that a pass must step, and sizes its dispatches.
//
// If nothing in a tile's window changed in the last pass, and this pass is the same, then nothing in the tile will
// change, and both textures already hold its cells.
//
// An invocation takes a slot. It appends the slot to a list with an atomic counter (stream compaction), and counts the
// workgroups that the step kernel will need, for an indirect dispatch.

#import board/atlas

// The arguments of an indirect dispatch, which start as zeros.
struct Size {
    groups: atomic<u32>,
    ones: array<u32, 2>,
}

// For each part: for its inner tiles, and for its special ones.
@group(1) @binding(0) var<storage, read_write> sizes: array<array<Size, 2>>;

// For each neighbouring tile, in reading order, its squares that touch this tile.
const TOUCHING = array(0x80000000u, 0xf0000000u, 0x10000000u, 0x88888888u, 0x11111111u, 0x8u, 0xfu, 0x1u);

// Not zero if the neighbouring tile on `side` has changed in a square that touches this tile.
fn dirty(slot: u32, side: u32) -> u32 {
    return atomicLoad(&status[tiles[slot].around[side]].changed) & TOUCHING[side];
}

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    sign_report(id.x);
    if id.x < 2u {
        sizes[work.part][id.x].ones = array(1u, 1u);
    }
    let slot = work.first + id.x;
    if id.x >= work.count || tiles[slot].kind == FREE {
        return;
    }
    let near = dirty(slot, 0u) | dirty(slot, 1u) | dirty(slot, 2u) | dirty(slot, 3u)
        | dirty(slot, 4u) | dirty(slot, 5u) | dirty(slot, 6u) | dirty(slot, 7u);
    let roused = work.wake == WAKE_ALL || (work.wake == WAKE_SEAMS && tiles[slot].seam != 0u) || slot == work.tracked_slot;
    let wakes = (near | atomicLoad(&status[slot].changed)) != 0u || roused;
    let sum = atomicLoad(&status[slot].sum);
    atomicStore(&next_status[slot].occupied, select(atomicLoad(&status[slot].occupied), 0u, wakes));
    atomicStore(&next_status[slot].changed, 0u);
    atomicStore(&next_status[slot].sum, select(sum, 0u, wakes));
    if work.takes_fingerprint != 0u && sum != 0u {
        atomicAdd(&reports[work.part].fingerprint, sum * tiles[slot].weight);
    }
    if wakes {
        let special = tiles[slot].kind == SPECIAL || slot == work.tracked_slot || work.one_list != 0u;
        let entry = atomicAdd(&reports[work.part].awake[u32(special)], 1u);
        awake[select(entry, arrayLength(&awake) - 1u - entry, special)] = slot;
        if entry % select(work.tiles_a_group.x, work.tiles_a_group.y, special) == 0u {
            atomicAdd(&sizes[work.part][u32(special)].groups, 1u);
        }
    }
}
