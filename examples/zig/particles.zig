//! One time step of particles that fall towards a few attractors and bounce off walls, with one
//! thread for each particle.

const Vector = extern struct {
    x: f32,
    y: f32,
    z: f32,

    /// `a + scale * b`
    fn addScaled(a: Vector, scale: f32, b: Vector) Vector {
        return .{ .x = a.x + scale * b.x, .y = a.y + scale * b.y, .z = a.z + scale * b.z };
    }

    fn dot(a: Vector, b: Vector) f32 {
        return a.x * b.x + a.y * b.y + a.z * b.z;
    }
};

/// Arrays in device memory.
const Particles = extern struct { positions: [*]Vector, velocities: [*]Vector, count: u32 };

const Attractor = extern struct { position: Vector, mass: f32 };

/// Particles stay where `normal.dot(position) >= offset`.
const Wall = extern struct { normal: Vector, offset: f32 };

/// Small, and different at each step, so the host passes it by value.
const Scene = extern struct {
    attractors: [8]Attractor,
    walls: [6]Wall,
    attractor_count: u32,
    wall_count: u32,
    softening: f32,
    restitution: f32,
};

export fn step(particles: Particles, scene: Scene, seconds: f32) callconv(.kernel) void {
    const i = @workGroupId(0) * @workGroupSize(0) + @workItemId(0);
    if (i >= particles.count) return;
    var position = particles.positions[i];
    var velocity = particles.velocities[i];

    for (scene.attractors[0..scene.attractor_count]) |attractor| {
        const towards = attractor.position.addScaled(-1, position);
        const squared = towards.dot(towards) + scene.softening;
        velocity = velocity.addScaled(seconds * attractor.mass / (squared * @sqrt(squared)), towards);
    }
    position = position.addScaled(seconds, velocity);

    for (scene.walls[0..scene.wall_count]) |wall| {
        const depth = wall.offset - wall.normal.dot(position);
        if (depth <= 0) continue;
        position = position.addScaled(depth, wall.normal);
        const approach = @min(wall.normal.dot(velocity), 0);
        velocity = velocity.addScaled(-(1 + scene.restitution) * approach, wall.normal);
    }
    particles.positions[i] = position;
    particles.velocities[i] = velocity;
}
