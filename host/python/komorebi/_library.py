"""Finds and loads the C library, and declares its calls."""
import os
from ctypes import CDLL, POINTER, c_char_p, c_double, c_int, c_size_t, c_uint32, c_uint64, c_void_p
from typing import Any, Iterator

from . import _structs

SONAME = "libkomorebi.so.0"


def _folders() -> Iterator[str]:
    package = os.path.dirname(os.path.abspath(__file__))
    above = os.path.dirname(os.path.dirname(os.path.dirname(package)))
    yield os.path.join(package, "prefix", "lib")  # a wheel
    if package.endswith("/lib/python3/dist-packages/komorebi"):
        yield above
    if package.endswith("/host/python/komorebi"):
        yield os.path.join(above, "build", "lib")
    for folder in os.get_exec_path():
        command = os.path.join(folder, "komorebi")
        if os.path.isabs(command) and os.path.isfile(command):
            yield os.path.join(os.path.dirname(os.path.dirname(os.path.realpath(command))), "lib")


def _load() -> CDLL:
    paths = (os.path.join(folder, SONAME) for folder in _folders())
    found = (path for path in paths if os.path.exists(path))
    path = os.environ.get("KOMOREBI_LIBRARY") or next(found, SONAME)
    try:
        return CDLL(path)
    except OSError as error:
        raise ImportError(f"cannot load the Komorebi library: {error}. Run make in the checkout, or set "
                          f"KOMOREBI_LIBRARY to the path of {SONAME}") from None


def _declare(returned: Any, **calls: list[Any]) -> None:
    for name, parameters in calls.items():
        function = getattr(library, name, None)
        if function is None:
            raise ImportError(f"{library._name} has no {name}: it is older than this package, or is not "
                              "Komorebi's library. Run make, or set KOMOREBI_LIBRARY to a newer one")
        function.restype, function.argtypes = returned, parameters


library = _load()
pointer, text, word, handle, size = c_void_p, c_char_p, c_uint32, c_uint64, c_size_t

_declare(text, km_version=[], km_last_error=[], km_session_card=[pointer])
_declare(POINTER(_structs.Finding), km_last_finding=[word])
_declare(
    None,
    km_download_destroy=[pointer],
    km_graph_destroy=[pointer],
    km_handlers_destroy=[pointer],
    km_interrupt_on=[pointer],
    km_kernel_destroy=[pointer],
    km_list_destroy=[pointer],
    km_ops_destroy=[pointer],
    km_program_destroy=[pointer],
    km_session_cancel=[pointer],
    km_session_close=[pointer],
    km_tensor_destroy=[pointer],
)
_declare(_structs.Grid, km_grid_blocks=[pointer, word], km_grid_product=[pointer, word],
         km_grid_of=[pointer, word])
_declare(size, km_list_steps=[pointer])
_declare(word, km_tensor_id=[pointer])
_declare(
    c_int,
    km_bf16_from_floats=[pointer, size, pointer],
    km_download_resolve=[pointer, c_double, pointer, pointer],
    km_download_start_reduction=[pointer, c_int, pointer],
    km_event_counters=[pointer, pointer, pointer],
    km_event_microseconds=[pointer, pointer],
    km_event_result=[pointer, pointer],
    km_graph_add_command=[pointer, pointer, pointer, pointer, pointer],
    km_graph_add_launch=[pointer, pointer, pointer, _structs.Grid, pointer, size, pointer, pointer],
    km_graph_bind=[pointer, word, word],
    km_graph_create=[text, pointer],
    km_graph_edge=[pointer, word, word],
    km_graph_repeat=[pointer, word, word, word],
    km_graph_result=[pointer, word],
    km_handlers_find=[pointer, text, pointer],
    km_handlers_read=[pointer, text, pointer],
    km_kernel_build=[pointer],
    km_kernel_define=[pointer, text, text],
    km_kernel_fidelity=[pointer, word],
    km_kernel_from_file=[pointer, text, text, pointer],
    km_kernel_from_string=[pointer, text, text, pointer],
    km_kernel_open=[pointer, text, pointer],
    km_kernel_save=[pointer, text],
    km_kernel_parameters=[pointer, pointer, size, pointer],
    km_kernel_refresh=[pointer, pointer],
    km_kernel_set_deadline=[pointer, c_double],
    km_kernel_warnings=[pointer, pointer],
    km_kernel_watch=[pointer, pointer, pointer],
    km_launch_with=[pointer, _structs.Grid, pointer, size, pointer, pointer],
    km_list_append=[pointer, pointer],
    km_list_command=[pointer, pointer, pointer, pointer],
    km_list_copy=[pointer, pointer, pointer],
    km_list_create=[pointer, pointer],
    km_list_fill=[pointer, pointer, c_double],
    km_list_launch_with=[pointer, pointer, _structs.Grid, pointer, size, pointer],
    km_list_schedule=[pointer, pointer],
    km_list_set_argument=[pointer, size, size, _structs.Argument],
    km_list_set_grid=[pointer, size, _structs.Grid],
    km_list_set_word=[pointer, size, size, word],
    km_list_upload=[pointer, pointer, pointer, size],
    km_program_buffer_bytes=[pointer, word, c_int, word, word],
    km_program_create=[text, text, pointer],
    km_program_define=[pointer, text, text],
    km_program_fidelity=[pointer, word],
    km_program_open=[text, pointer],
    km_program_save=[pointer, text],
    km_program_source=[pointer, c_int, text],
    km_program_source_cpp=[pointer, c_int, text],
    km_program_thread_source=[pointer, text],
    km_program_warnings=[pointer, pointer],
    km_run_results=[pointer, pointer, pointer, word],
    km_run_set_deadline=[pointer, c_double],
    km_run_stop=[pointer],
    km_run_submit_thread=[pointer, pointer, pointer],
    km_run_submit_with=[pointer, pointer, pointer, pointer],
    km_run_try_submit=[pointer, text, c_uint64, pointer],
    km_session_check=[pointer],
    km_session_counters=[pointer, pointer],
    km_session_descriptor=[pointer, pointer],
    km_session_info=[pointer, pointer],
    km_session_load=[pointer, pointer, pointer],
    km_session_mark=[pointer, pointer],
    km_session_on_line=[pointer, pointer, pointer],
    km_session_open=[text, pointer],
    km_session_register=[pointer, pointer, word, pointer],
    km_session_release=[pointer, handle],
    km_session_set_deadline=[pointer, c_double],
    km_session_submit_graph=[pointer, pointer, pointer],
    km_session_wait=[pointer, handle, c_double, pointer],
    km_session_wait_all=[pointer, pointer, size, c_double, pointer],
    km_session_wait_any=[pointer, pointer, size, c_double, pointer],
    km_stream_create=[text, pointer],
    km_stream_end_loop=[pointer],
    km_stream_loop=[pointer, word, word],
    km_tensor_copy=[pointer, pointer],
    km_tensor_create=[pointer, c_int, c_int, word, pointer, pointer],
    km_tensor_create_l1=[pointer, _structs.Range, c_int, c_int, word, pointer, pointer],
    km_tensor_fill=[pointer, c_double],
    km_tensor_info=[pointer, pointer],
    km_tensor_read=[pointer, pointer, size],
    km_tensor_read_async=[pointer, _structs.Range, pointer, size, pointer, size, pointer],
    km_tensor_write=[pointer, pointer, size],
    km_tensor_write_async=[pointer, _structs.Range, pointer, size, pointer, size, pointer],
)

# Converting arguments is much of a short command's time. So these two are also had without their
# declarations, for callers that pass only bytes and objects of ctypes.
try_submit, event_result = library["km_run_try_submit"], library["km_event_result"]
