const std = @import("std");

pub fn build(b: *std.Build) void {
    const gpu = b.resolveTargetQuery(.{
        .cpu_arch = .nvptx64,
        .os_tag = .cuda,
        .cpu_model = .{ .explicit = &std.Target.nvptx.cpu.sm_90 },
    });
    const kernels = b.addObject(.{
        .name = "particles",
        .root_module = b.createModule(.{
            .root_source_file = b.path("particles.zig"),
            .target = gpu,
            .optimize = .ReleaseFast,
            .strip = true,
        }),
    });
    kernels.bundle_ubsan_rt = false;
    const ir = kernels.getEmittedLlvmIr();

    // This step takes the place of `kernels.getEmittedAsm()`.
    const ptxsat = b.addSystemCommand(&.{"ptxsat"});
    ptxsat.addFileArg(ir);
    ptxsat.addArg("-o");
    const ptx = ptxsat.addOutputFileArg("particles.ptx");

    b.getInstallStep().dependOn(&b.addInstallFile(ptx, "particles.ptx").step);
    // For `ptxsat compare` and `ptxsat explain`.
    b.getInstallStep().dependOn(&b.addInstallFile(ir, "particles.ll").step);
}
