/* usage: drop_file FULL_PATH
 * Drops a file on the middle of the visible window that accepts drops, with the XDND protocol of X11. */
#include <X11/Xatom.h>
#include <X11/Xlib.h>
#include <stdio.h>
#include <string.h>

static Display* display;
static Window source;
static Window target;

static Atom atom(const char* name) {
    return XInternAtom(display, name, False);
}

static int find_target(XWindowAttributes* place) {
    Window root, parent, *windows;
    unsigned count;
    XQueryTree(display, DefaultRootWindow(display), &root, &parent, &windows, &count);
    for (unsigned i = 0; i < count; ++i) {
        Atom type;
        int format;
        unsigned long items, left;
        unsigned char* data;
        target = windows[i];
        XGetWindowProperty(display, target, atom("XdndAware"), 0, 1, False, XA_ATOM, &type, &format, &items, &left,
                           &data);
        XGetWindowAttributes(display, target, place);
        if (items > 0 && place->map_state == IsViewable) return 1;
    }
    return 0;
}

static void tell(const char* message, long first, long second, long fourth) {
    XEvent event = {.xclient = {.type = ClientMessage,
                                .window = target,
                                .message_type = atom(message),
                                .format = 32,
                                .data.l = {(long)source, first, second, 0, fourth}}};
    XSendEvent(display, target, False, 0, &event);
}

static void give(const XSelectionRequestEvent* request, const char* path) {
    XChangeProperty(display, request->requestor, request->property, request->target, 8, PropModeReplace,
                    (const unsigned char*)"file://", 7);
    /* The path is followed by a line's end. All else but its slashes is escaped. */
    for (size_t i = 0; i <= strlen(path); ++i) {
        char text[4];
        const int length = snprintf(text, sizeof text,
                                    path[i] == 0     ? "\r\n"
                                    : path[i] == '/' ? "/"
                                                     : "%%%02X",
                                    (unsigned char)path[i]);
        XChangeProperty(display, request->requestor, request->property, request->target, 8, PropModeAppend,
                        (const unsigned char*)text, length);
    }
    XEvent reply = {.xselection = {.type = SelectionNotify,
                                   .requestor = request->requestor,
                                   .selection = request->selection,
                                   .target = request->target,
                                   .property = request->property,
                                   .time = request->time}};
    XSendEvent(display, request->requestor, False, 0, &reply);
}

int main(int argc, char** argv) {
    XWindowAttributes place;
    display = XOpenDisplay(NULL);
    if (argc != 2 || display == NULL || !find_target(&place)) return 1;
    source = XCreateSimpleWindow(display, DefaultRootWindow(display), 0, 0, 1, 1, 0, 0, 0);
    XSetSelectionOwner(display, atom("XdndSelection"), source, CurrentTime);

    const long version = 5;
    const long middle = (long)(place.x + place.width / 2) << 16 | (place.y + place.height / 2);
    tell("XdndEnter", version << 24, (long)atom("text/uri-list"), 0);
    tell("XdndPosition", 0, middle, (long)atom("XdndActionCopy"));
    for (XEvent event;;) {
        XNextEvent(display, &event);
        if (event.type == SelectionRequest) give(&event.xselectionrequest, argv[1]);
        if (event.type != ClientMessage) continue;
        if (event.xclient.message_type == atom("XdndFinished")) return 0;
        if (event.xclient.message_type == atom("XdndStatus")) tell("XdndDrop", 0, CurrentTime, 0);
    }
}
