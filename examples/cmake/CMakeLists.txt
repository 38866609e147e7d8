cmake_minimum_required(VERSION 3.24)
# Nothing here names ptxsat. This flag turns it on:
#   -DCMAKE_CUDA_COMPILER_LAUNCHER="ptxsat;launch"
project(heat LANGUAGES CUDA CXX)

add_executable(heat main.cu diffuse.cu)
target_compile_features(heat PRIVATE cuda_std_17)
