// Kernels that go wrong unless work-items really wait for each other. Each takes a tally of the work-items that
// finished and of those that saw a wrong value, and zeroed memory with a uint for each work-item and four more.

#define ROUNDS 40

static void report(global uint *tally, bool right) {
    atomic_inc(tally);
    if (!right) atomic_inc(tally + 1);
}

// Keeps work-items, even those of one sub-group, out of step.
static void dawdle(global uint *memory, uint round) {
    for (uint i = (get_local_id(0) * 7 + round) % 13; i > 0; i--) atomic_or(memory, 0u);
}

kernel void barriers_pass_values_around_a_ring(global uint *tally, global uint *memory) {
    local uint ring[1024];
    global uint *far = memory + 4 + get_group_id(0) * get_local_size(0);
    uint own = get_local_id(0), size = get_local_size(0), near_value = own, far_value = own;
    for (uint round = 0; round < ROUNDS; round++) {
        dawdle(far - 1, round);
        ring[own] = near_value;
        far[own] = far_value;
        barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
        near_value = ring[(own + 37) % size];
        far_value = far[(own + 37) % size];
        work_group_barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE, memory_scope_device);
    }
    report(tally, near_value == (own + 37 * ROUNDS) % size && far_value == near_value);
}

kernel void sub_group_barriers_pass_values_around_a_ring(global uint *tally, global uint *memory) {
    local uint rings[1024];
    local uint *ring = rings + get_sub_group_id() * get_max_sub_group_size();
    uint own = get_sub_group_local_id(), size = get_sub_group_size(), value = own;
    for (uint round = 0; round < ROUNDS; round++) {
        dawdle(memory + get_global_id(0), round);
        ring[own] = value;
        sub_group_barrier(CLK_LOCAL_MEM_FENCE);
        value = ring[(own + 1) % size];
        sub_group_barrier(CLK_LOCAL_MEM_FENCE);
    }
    report(tally, value == (own + ROUNDS) % size);
}

kernel void collectives_follow_each_other_closely(global uint *tally, global uint *memory) {
    uint own = get_local_id(0), size = get_local_size(0), lane = get_sub_group_local_id(), lanes = get_sub_group_size();
    bool right = true;
    for (uint round = 0; round < ROUNDS; round++) {
        dawdle(memory + get_global_id(0), round);
        right &= sub_group_scan_exclusive_add(round) == round * lane;
        right &= sub_group_reduce_max((ulong)lane << 32) == (ulong)(lanes - 1) << 32;
        right &= sub_group_broadcast(lane + round, round % lanes) == round % lanes + round;
        right &= sub_group_any(lane == round) == (round < lanes);
        if (lane % 3 == 0) dawdle(memory + get_global_id(0), round);
        right &= work_group_reduce_add(own + round) == size * (size - 1) / 2 + size * round;
        right &= work_group_broadcast((double)own, round * 29 % size) == round * 29 % size;
        right &= work_group_scan_inclusive_add((long)round) == round * (own + 1);
        right &= work_group_all(own != round) == (round >= size);
    }
    report(tally, right);
}

kernel void async_copies_are_done_once_waited_for(global uint *tally, global uint *memory) {
    local uint tile[1024];
    uint own = get_local_id(0), size = get_local_size(0);
    global uint *far = memory + 4 + get_group_id(0) * size;
    bool right = true;
    for (uint round = 0; round < ROUNDS; round++) {
        tile[own] = own + round;
        barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
        dawdle(far - 1, round);
        event_t event = async_work_group_copy(far, tile, size, 0);
        wait_group_events(1, &event);
        right &= far[size - 1 - own] == size - 1 - own + round;
        tile[own] = 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        dawdle(far - 1, round);
        event = async_work_group_strided_copy(tile, far, (size + 1) / 2, 2, 0);
        wait_group_events(1, &event);
        right &= tile[(size - 1 - own) / 2] == (size - 1 - own) / 2 * 2 + round;
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    report(tally, right);
}

// The count is plain memory, so only the lock's orders carry it from one group to the next.
kernel void a_lock_guards_plain_memory(global uint *tally, global uint *memory) {
    volatile global atomic_flag *lock = (volatile global atomic_flag *)memory;
    bool right = true;
    for (uint round = 0; round < ROUNDS && get_local_id(0) == get_local_size(0) - 1; round++) {
        while (atomic_flag_test_and_set_explicit(lock, memory_order_acquire, memory_scope_device)) {}
        right &= memory[1]++ == atomic_inc(memory + 2);
        atomic_flag_clear_explicit(lock, memory_order_release, memory_scope_device);
    }
    report(tally, right);
}

kernel void the_last_group_sees_what_all_wrote_before_a_fence(global uint *tally, global uint *memory) {
    memory[4 + get_global_id(0)] = get_global_id(0) + 1;
    atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE, memory_order_release, memory_scope_device);
    bool right = true;
    if (atomic_inc(memory) == get_global_size(0) - 1) {
        atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE, memory_order_acquire, memory_scope_device);
        for (uint item = 0; item < get_global_size(0); item += 7) right &= memory[4 + item] == item + 1;
    }
    report(tally, right);
}
