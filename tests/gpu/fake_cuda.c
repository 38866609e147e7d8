/* A stand-in for libcuda, so that ptxsat-gpu can be tested whole with no GPU. Its timings are
 * made up. It runs no PTX: a module that reads "fake ACTION VALUE MILLISECONDS" does that action
 * to the word behind the pointer that is stored where its first argument points, and any other
 * module does nothing. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { OK = 0, OUT_OF_MEMORY = 2, NO_DEVICE = 100, BAD_PTX = 218, NOT_FOUND = 500, FAULT = 700 };

struct module { char *text, action[16]; unsigned value, launches; float time; };

static int sticky; /* As on a real card, one fault spoils the process. */
static float now;
static int held; /* Allocations, modules and graphs that have not been freed. */

int cuInit(unsigned flags) { return getenv("FAKE_NO_DEVICE") ? NO_DEVICE : OK; }
int cuGetErrorString(int error, const char **text) { *text = "fake failure"; return OK; }
int cuDriverGetVersion(int *version) { *version = 12040; return OK; }
int cuDeviceGetCount(int *count) { *count = 1; return OK; }
int cuDeviceGet(int *device, int ordinal) { *device = ordinal; return OK; }
int cuDeviceGetName(char *name, int size, int device) { snprintf(name, size, "Fake \"GPU\""); return OK; }
int cuCtxSetCurrent(void *context) { return OK; }

int cuDevicePrimaryCtxRetain(void **context, int device) {
  fputs("fake: a new context\n", stderr);
  *context = &now;
  return OK;
}

int cuDeviceGetAttribute(int *value, int attribute, int device) {
  enum { CLOCK_RATE = 13, MULTIPROCESSORS = 16, MAJOR = 75, MINOR = 76 };
  static const int values[] = {[CLOCK_RATE] = 1500000, [MULTIPROCESSORS] = 40, [MAJOR] = 8, [MINOR] = 6};
  *value = values[attribute];
  return OK;
}

int cuMemAlloc_v2(void **memory, size_t size) {
  if (size > 1u << 30 || ++held > 16) return OUT_OF_MEMORY;
  *memory = memset(malloc(size), 0xee, size);
  return sticky;
}
int cuMemFree_v2(void *memory) { free(memory); --held; return sticky; }
int cuMemcpyHtoD_v2(void *to, void *from, size_t size) { memcpy(to, from, size); return sticky; }
int cuMemcpyDtoH_v2(void *to, void *from, size_t size) { memcpy(to, from, size); return sticky; }
int cuMemcpyDtoD_v2(void *to, void *from, size_t size) { memcpy(to, from, size); return sticky; }

int cuEventCreate(float **event, unsigned flags) { *event = malloc(sizeof **event); return OK; }
int cuEventRecord(float *event, void *stream) { *event = now; now = 0; return OK; }
int cuEventSynchronize(float *event) { return sticky; }
int cuEventElapsedTime(float *time, float *start, float *end) { *time = *end - *start; return OK; }

int cuModuleLoadDataEx(struct module **out, const char *text, unsigned count, int *options, void **values) {
  struct module *module = *out = calloc(1, sizeof *module);
  ++held;
  module->text = strdup(text);
  module->time = strlen(text) / 10.0;
  sscanf(text, "fake %15s %u %f", module->action, &module->value, &module->time);
  if (strcmp(module->action, "refuse")) return sticky;
  snprintf(values[0], (size_t)values[1], "line 1: syntax error");
  return BAD_PTX;
}

int cuModuleUnload(struct module *module) { --held; return sticky; }

int cuModuleGetFunction(struct module **function, struct module *module, const char *name) {
  *function = module;
  return strstr(module->text, name) ? OK : NOT_FOUND;
}

/* Every launch is captured into a graph. */
static struct graph { unsigned count; struct launch { struct module *kernel; unsigned factor, **slot; } at[64]; } *captured;

int cuStreamCreate(void **stream, unsigned flags) { *stream = &now; return OK; }
int cuStreamBeginCapture_v2(void *stream, int mode) { captured = calloc(1, sizeof *captured); ++held; return sticky; }
int cuStreamEndCapture(void *stream, struct graph **graph) { *graph = captured; return OK; }
int cuGraphInstantiateWithFlags(struct graph **out, struct graph *graph, unsigned long long flags) { *out = graph; ++held; return OK; }
int cuGraphDestroy(struct graph *graph) { --held; return OK; }
int cuGraphExecDestroy(struct graph *graph) { --held; return sticky; }

int cuLaunchKernel(struct module *kernel, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                   unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared,
                   void *stream, void **arguments, void **extra) {
  unsigned **slot = *kernel->action ? *(unsigned ***)arguments[0] : NULL;
  captured->at[captured->count++] = (struct launch){kernel, grid_y * block_z, slot};
  return OK;
}

static void run(struct launch launch) {
  struct module *kernel = launch.kernel;
  const char *action = kernel->action;
  unsigned number = ++kernel->launches;
  /* The first launches are cold, and every fifth is disturbed. */
  now += kernel->time * (number <= 4 ? 3 : number % 5 == 0 ? 2 : 1);
  if (!*action) return;
  unsigned *word = *launch.slot;
  if (!strcmp(action, "add")) *word += kernel->value * launch.factor;
  if (!strcmp(action, "set")) *word = kernel->value;
  if (!strcmp(action, "spend") && (*word)-- != kernel->value) sticky = FAULT;
  if (!strcmp(action, "race")) *word = number;
  if (!strcmp(action, "fault")) sticky = FAULT;
  if (!strcmp(action, "hang")) sleep(20);
  if (!strcmp(action, "crash")) _exit(9);
}

int cuGraphLaunch(struct graph *graph, void *stream) {
  for (unsigned index = 0; index < graph->count; ++index) run(graph->at[index]);
  return OK;
}
