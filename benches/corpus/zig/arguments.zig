//! Aggregates and views as kernel arguments.
//! A kernel that writes an argument has a name that starts with `write_`.

const View = extern struct {
    data: [*]f32,
    length: usize,
    stride: usize,

    fn at(view: View, i: usize) *f32 {
        return &view.data[i * view.stride];
    }
};

const Curve = extern struct {
    coefficients: [12]f32,
    terms: u32,

    fn evaluate(curve: *const Curve, x: f32) f32 {
        var sum: f32 = 0;
        for (curve.coefficients[0..curve.terms]) |coefficient| sum = sum * x + coefficient;
        return sum;
    }
};

const Channels = extern struct { views: [4]View };

fn threadIndex() usize {
    return @workGroupId(0) * @workGroupSize(0) + @workItemId(0);
}

noinline fn evaluateOutOfLine(curve: *const Curve, x: f32) f32 {
    return curve.evaluate(x);
}

noinline fn total(values: []const f32) f32 {
    var sum: f32 = 0;
    for (values) |value| sum += value;
    return sum;
}

export fn add_views(a: View, b: View, out: View) callconv(.kernel) void {
    const i = threadIndex();
    if (i < out.length) out.at(i).* = a.at(i).* + b.at(i).*;
}

export fn look_up(curve: Curve, keys: [*]const u32, out: View) callconv(.kernel) void {
    out.at(threadIndex()).* = curve.coefficients[keys[threadIndex()]];
}

export fn apply_curve(curve: Curve, values: View) callconv(.kernel) void {
    const value = values.at(threadIndex());
    value.* = curve.evaluate(value.*);
}

export fn select_by_reference(below: Curve, above: Curve, values: View) callconv(.kernel) void {
    const value = values.at(threadIndex());
    const curve = if (value.* < 0) &below else &above;
    value.* = curve.evaluate(value.*);
}

export fn select_by_value(even: View, odd: View, step: u32) callconv(.kernel) void {
    const from = if (step % 2 == 0) even else odd;
    const to = if (step % 2 == 0) odd else even;
    const i = threadIndex();
    to.at(i).* = (from.at(i).* + from.at(i + 1).*) / 2;
}

export fn argument_or_memory(standard: Curve, custom: ?*const Curve, values: View) callconv(.kernel) void {
    const value = values.at(threadIndex());
    value.* = (custom orelse &standard).evaluate(value.*);
}

export fn borrow_in_call(curve: Curve, values: View) callconv(.kernel) void {
    const value = values.at(threadIndex());
    value.* = evaluateOutOfLine(&curve, value.*);
}

export fn interleave(channels: Channels, out: View) callconv(.kernel) void {
    const i = threadIndex();
    out.at(i).* = channels.views[i % 4].at(i / 4).*;
}

export fn rows_in_memory(rows: [*]const View, out: View) callconv(.kernel) void {
    const row = rows[threadIndex()];
    out.at(threadIndex()).* = total(row.data[0..row.length]);
}

export fn write_one_coefficient(curve: Curve, term: u32, values: View) callconv(.kernel) void {
    var changed = curve;
    const value = values.at(threadIndex());
    changed.coefficients[term] = value.*;
    value.* = changed.evaluate(2);
}
