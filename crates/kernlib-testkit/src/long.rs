//! Kernels of any length, to see how a compiler's work grows.

/// The name and the source of each shape of kernel, with `count` steps.
///
/// Each is `k(global uint *o, uint p)`, for one group of 64 work-items and 128 words. It goes round `p - 1` times.
pub fn long_kernels(count: usize) -> [(&'static str, String); 6] {
    let steps = |step: fn(usize) -> String| (0..count).map(|j| step(j) + "\n").collect::<String>();
    let doubling = |j: u32| format!("uint f{}(uint x) {{ return f{j}(f{j}(x) + {j}); }}\n", j + 1);
    let functions: String = (0..count.ilog2()).map(doubling).collect();
    let cases = steps(|j| format!("case {j}: y = o[64 + i] * {j}; o[64 + i] = y + x; break;"));
    let meeting = |j| format!("l[i] = x; if (p & {}) {{ barrier(1); x += l[i ^ 1]; barrier(1); }}", 1 << (j % 3));
    [
        ("branches", steps(|j| format!("if (x & {}) {{ o[64 + i] += x; y += {j}; }} x = x * 5 + y;", 1 << (j % 9)))),
        ("barriers", steps(|j| format!("l[i] = x; barrier(1); x += l[(i + {j}) & 63]; barrier(1);"))),
        ("barriers in branches", steps(meeting)),
        ("cases", format!("switch (x * p) {{ {cases} }}")),
        ("builtins", steps(|j| format!("x += fmod(x, {j}.5f) + remainder(y, {j} + 3.0f) * 0.0f; y += x & 7;"))),
        ("calls", format!("x = f{}(x);", count.ilog2())),
    ]
    .map(|(shape, body)| {
        let source = format!(
            "uint f0(uint x) {{ return x * x + (x >> 3); }}
            {functions} kernel void k(global uint *o, uint p) {{
                local uint l[64];
                uint i = get_local_id(0), x = o[i] + i, y = p;
                for (uint round = 1; round < p; round++) {{ {body} }}
                o[i] = x + y;
            }}"
        );
        (shape, source)
    })
}
