// Sub-group functions where only some work-items call them, and generic pointers that differ between work-items.
// Each work-item works out by plain loops who takes part, and what it must get.
// It adds 1 to tally[0] when it ends, and raises tally[1] to the line of any check that fails.

#pragma clang diagnostic ignored "-Wmacro-redefined"
#define cl_khr_subgroup_ballot 1
#define cl_khr_subgroup_clustered_reduce 1
#define cl_khr_subgroup_non_uniform_arithmetic 1
#define cl_khr_subgroup_non_uniform_vote 1
#define cl_khr_subgroup_rotate 1
#define cl_khr_subgroup_shuffle 1

#define CHECK(condition) (wrong = max(wrong, (condition) ? 0u : __LINE__))

static void report(global uint *tally, uint wrong) {
    atomic_inc(tally);
    atomic_max(tally + 1, wrong);
}

static uint scramble(uint lane, uint salt) {
    uint x = (lane + 64 * (get_sub_group_id() + 1024 * (uint)get_group_id(0))) * 0x9e3779b1 + salt * 0x85ebca6b;
    x = (x ^ x >> 15) * 0x2c1b3c6d;
    return x ^ x >> 13;
}

// From nearly no lanes to all, as the sub-group and the salt have it.
static bool is_chosen(uint lane, uint salt) { return scramble(lane, salt) % 8 <= scramble(0, ~salt) % 8; }

static ulong everyone(void) { return ~0ul >> (64 - get_sub_group_size()); }

static ulong chosen(uint salt) {
    ulong lanes = 0;
    for (uint lane = 0; lane < get_sub_group_size(); lane++) lanes |= (ulong)is_chosen(lane, salt) << lane;
    return lanes;
}

static ulong value_of(uint lane) { return upsample(scramble(lane, 1), scramble(lane, 2) | 1); }

// The line of a function that does not act as if exactly the lanes of `active` called it.
static uint fault_among(ulong active) {
    uint own = get_sub_group_local_id(), full = get_max_sub_group_size(), cluster = min(4u, full), wrong = 0;
    uint first = 64, before = 0, next = 64, greatest = 0;
    ulong sum = 0, product_before = 1;
    float sum_up_to = 0;
    for (uint lane = 0; lane < 64; lane++) {
        if (!(active >> lane & 1)) continue;
        first = min(first, lane);
        sum += value_of(lane);
        if (lane < own) before++, product_before *= value_of(lane);
        if (lane <= own) sum_up_to += lane;
        if (lane > own) next = min(next, lane);
        if (lane / cluster == own / cluster) greatest = max(greatest, (uint)value_of(lane));
    }
    if (next == 64) next = first;

    ulong value = value_of(own);
    uint4 ballot = sub_group_ballot(1);
    CHECK(upsample(ballot.y, ballot.x) == active);
    CHECK(sub_group_ballot_exclusive_scan(ballot) == before);
    CHECK(sub_group_elect() == (own == first));
    CHECK(sub_group_broadcast_first(value) == value_of(first));
    CHECK(sub_group_non_uniform_all((int)(active >> own & 1)));
    CHECK(sub_group_non_uniform_all_equal(own) == (next == own));
    CHECK(sub_group_shuffle(value, next) == value_of(next));
    CHECK(sub_group_non_uniform_reduce_add(value) == sum);
    CHECK(sub_group_non_uniform_scan_exclusive_mul(value) == product_before);
    CHECK(sub_group_non_uniform_scan_inclusive_add((float)own) == sum_up_to);
    CHECK(sub_group_non_uniform_scan_exclusive_logical_xor(7) == before % 2);
    CHECK(sub_group_clustered_reduce_max((uint)value, 4) == greatest);
    uint source = (own + full - 3 % full) % full;
    ulong rotated = sub_group_rotate(value, -3);
    CHECK(!(active >> source & 1) || rotated == value_of(source));
    return wrong;
}

kernel void in_both_arms_of_a_branch(global uint *tally) {
    uint wrong;
    if (is_chosen(get_sub_group_local_id(), 0)) {
        wrong = fault_among(chosen(0));
    } else {
        wrong = fault_among(everyone() & ~chosen(0));
        CHECK(sub_group_non_uniform_reduce_add(1) == popcount(everyone() & ~chosen(0)));
    }
    CHECK(sub_group_reduce_add(1) == get_sub_group_size());
    CHECK(sub_group_non_uniform_reduce_add(1) == get_sub_group_size());
    report(tally, wrong);
}

kernel void after_others_have_returned(global uint *tally) {
    if (!is_chosen(get_sub_group_local_id(), 3)) return report(tally, 0);
    report(tally, fault_among(chosen(3)));
}

kernel void in_some_rounds_of_a_loop(global uint *tally) {
    uint wrong = 0;
#pragma nounroll
    for (uint round = 0; round < 5; round++) {
        if (is_chosen(get_sub_group_local_id(), round)) wrong = max(wrong, fault_among(chosen(round)));
    }
    report(tally, wrong);
}

kernel void in_and_after_a_loop_that_lanes_leave_in_turn(global uint *tally) {
    uint wrong = 0;
    ulong left = everyone();
#pragma nounroll
    for (uint round = 0; round < 4; round++) {
        wrong = max(wrong, fault_among(left));
        if (!is_chosen(get_sub_group_local_id(), round)) break;
        left &= chosen(round);
    }
    CHECK(sub_group_all(1) && sub_group_scan_exclusive_add(1) == get_sub_group_local_id());
    CHECK(sub_group_non_uniform_reduce_add(1) == get_sub_group_size());
    report(tally, wrong);
}

__attribute__((noinline)) static uint fault_in_pointer(uint *pointer, uint space, uint value) {
    uint wrong = 0;
    global uint *in_global = to_global(pointer);
    local uint *in_local = to_local(pointer);
    private uint *in_private = to_private(pointer);
    CHECK(in_global ? space == 0 && *in_global == value : space != 0);
    CHECK(in_local ? space == 1 && *in_local == value : space != 1);
    CHECK(in_private ? space == 2 && *in_private == value : space != 2);
    CHECK(in_local == NULL || (uint *)in_local == pointer);
    CHECK(space == 3 || *pointer == value);
    return wrong;
}

// tally[2] is zero.
kernel void generic_pointers_tell_their_space(global uint *tally) {
    local uint shared[2];
    uint id = get_local_linear_id(), space = (id + get_group_id(0)) % 4, own[3] = {id, id + 1, id + 2};
    if (id == 0) shared[0] = 50, shared[1] = 51;
    barrier(CLK_LOCAL_MEM_FENCE);
    uint *pointer = NULL, value = 0;
    if (space == 0) pointer = tally + 2;
    if (space == 1) pointer = shared + id / 4 % 2, value = 50 + id / 4 % 2;
    if (space == 2) pointer = own + id % 3, value = id + id % 3;
    report(tally, fault_in_pointer(pointer, space, value));
}
