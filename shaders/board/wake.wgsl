// Lists the tiles that a pass must step, and sizes its dispatches.
//
// If nothing in a tile's window changed in the last pass, and this pass is the same, then nothing in the tile will
// change, and both textures already hold its cells.

struct Queue {
    groups: atomic<u32>,
    ones: array<u32, 2>,
    length: atomic<u32>,
}

@group(1) @binding(0) var<storage, read_write> queues: array<Queue>;

// For each tile around, its squares that touch this one.
const TOUCHING = array(0x80000000u, 0xf0000000u, 0x10000000u, 0x88888888u, 0x11111111u, 0x8u, 0xfu, 0x1u);

fn stirred(slot: u32, side: u32) -> u32 {
    return atomicLoad(&status[tiles[slot].around[side]].changed) & TOUCHING[side];
}

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    let slot = work.first + id.x;
    if id.x >= work.count || tiles[slot].kind == FREE {
        return;
    }
    let near = stirred(slot, 0u) | stirred(slot, 1u) | stirred(slot, 2u) | stirred(slot, 3u)
        | stirred(slot, 4u) | stirred(slot, 5u) | stirred(slot, 6u) | stirred(slot, 7u);
    let wakes = (near | atomicLoad(&status[slot].changed) | work.wake_all | tiles[slot].seam) != 0u || slot == work.tracked_slot;
    atomicStore(&next_status[slot].occupied, select(atomicLoad(&status[slot].occupied), 0u, wakes));
    atomicStore(&next_status[slot].changed, 0u);
    if wakes {
        let special = tiles[slot].kind == SPECIAL || slot == work.tracked_slot || work.one_list != 0u;
        let queue = work.queue + u32(special);
        let entry = atomicAdd(&queues[queue].length, 1u);
        awake[select(entry, arrayLength(&awake) - 1u - entry, special)] = slot;
        if entry % work.tiles_a_group[u32(special)] == 0u {
            atomicAdd(&queues[queue].groups, 1u);
        }
    }
}
