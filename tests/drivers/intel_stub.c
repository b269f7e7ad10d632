// Debian has no DRM shim for Intel. This library is preloaded before the one for nouveau, and borrows its fake device
// node. It answers as the i915 kernel driver would, as far as iris needs to start and to compile. Nothing executes.
#include <dlfcn.h>
#include <errno.h>
#include <i915_drm.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <xf86drm.h>

// Finds the function of this name that a library defines.
#define FIND(library, name) ((__typeof__(&(name)))dlsym(library, #name))

// An mmap offset with this bit names one of our buffer objects.
static const off64_t kOurs = 1LL << 60;

static int pci_id(void) {
    const char* text = getenv("I915_STUB_ID");
    return text ? (int)strtol(text, NULL, 16) : 0;
}

static unsigned new_handle(void) {
    static atomic_uint count;
    return ++count;
}

int drmGetDevice2(int fd, uint32_t flags, drmDevicePtr* device) {
    const int error = FIND(dlopen("libdrm.so.2", RTLD_NOW), drmGetDevice2)(fd, flags, device);
    if (error) return error;
    (*device)->deviceinfo.pci->vendor_id = 0x8086;
    (*device)->deviceinfo.pci->device_id = pci_id();
    return 0;
}

void* mmap64(void* addr, size_t len, int prot, int flags, int fd, off64_t offset) {
    if (!(offset & kOurs)) return FIND(RTLD_NEXT, mmap64)(addr, len, prot, flags, fd, offset);
    return FIND(RTLD_NEXT, mmap64)(addr, len, prot, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | (flags & MAP_FIXED),
                                   -1, 0);
}

static void get_version(struct drm_version* version) {
    static const char kName[4] = "i915";
    if (version->name) {
        memcpy(version->name, kName, sizeof kName);
        version->date[0] = version->desc[0] = '-';
    }
    version->name_len = sizeof kName;
    version->date_len = version->desc_len = 1;
}

static int parameter(int name) {
    switch (name) {
        case I915_PARAM_CHIPSET_ID: return pci_id();
        case I915_PARAM_MMAP_GTT_VERSION: return 4;
        case I915_PARAM_CS_TIMESTAMP_FREQUENCY: return 19200000;
        default: return 1;
    }
}

// Reports one slice, with three subslices of eight execution units, whatever the chip.
static void query(struct drm_i915_query_item* item) {
    const struct drm_i915_query_topology_info head = {0, 1, 3, 8, 1, 1, 2, 1};
    const unsigned char masks[] = {1, 7, 255, 255, 255};
    if (item->query_id != DRM_I915_QUERY_TOPOLOGY_INFO) {
        item->length = -EINVAL;
        return;
    }
    if (item->length) memcpy(mempcpy((void*)(uintptr_t)item->data_ptr, &head, sizeof head), masks, sizeof masks);
    item->length = sizeof head + sizeof masks;
}

static void answer(unsigned number, void* argument) {
    switch (number) {
        case _IOC_NR(DRM_IOCTL_VERSION): get_version(argument); break;
        case _IOC_NR(DRM_IOCTL_I915_GETPARAM): {
            const drm_i915_getparam_t* get = argument;
            *get->value = parameter(get->param);
            break;
        }
        case _IOC_NR(DRM_IOCTL_I915_GEM_CREATE): ((struct drm_i915_gem_create*)argument)->handle = new_handle(); break;
        case _IOC_NR(DRM_IOCTL_SYNCOBJ_CREATE): ((struct drm_syncobj_create*)argument)->handle = new_handle(); break;
        case _IOC_NR(DRM_IOCTL_I915_GEM_CONTEXT_CREATE):
            ((struct drm_i915_gem_context_create*)argument)->ctx_id = new_handle();
            break;
        case _IOC_NR(DRM_IOCTL_I915_GEM_MMAP_OFFSET):
            ((struct drm_i915_gem_mmap_offset*)argument)->offset = kOurs;
            break;
        case _IOC_NR(DRM_IOCTL_I915_GEM_MMAP): {
            struct drm_i915_gem_mmap* map = argument;
            map->addr_ptr = (uintptr_t)mmap64(NULL, map->size, PROT_READ | PROT_WRITE, 0, -1, kOurs);
            break;
        }
        case _IOC_NR(DRM_IOCTL_I915_GEM_MADVISE): ((struct drm_i915_gem_madvise*)argument)->retained = 1; break;
        case _IOC_NR(DRM_IOCTL_I915_GEM_CONTEXT_GETPARAM): {
            struct drm_i915_gem_context_param* get = argument;
            get->value = get->param == I915_CONTEXT_PARAM_GTT_SIZE ? 1ULL << 48 : 0;
            break;
        }
        case _IOC_NR(DRM_IOCTL_I915_GEM_GET_APERTURE):
            ((struct drm_i915_gem_get_aperture*)argument)->aper_size = 1ULL << 32;
            break;
        case _IOC_NR(DRM_IOCTL_I915_QUERY):
            query((void*)(uintptr_t)((struct drm_i915_query*)argument)->items_ptr);
            break;
        default: break;  // Every other request succeeds, and does nothing.
    }
}

int ioctl(int fd, unsigned long request, ...) {
    va_list list;
    va_start(list, request);
    void* argument = va_arg(list, void*);
    va_end(list);
    if (_IOC_TYPE(request) != DRM_IOCTL_BASE) return FIND(RTLD_NEXT, ioctl)(fd, request, argument);
    answer(_IOC_NR(request), argument);
    return 0;
}
