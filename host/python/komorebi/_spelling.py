"""The library's messages name its C calls. This puts Python's in their place.

Whole phrases are replaced, never bare names: a message may quote a kernel's source, which is C and stays so.
"""
import re

PHRASES = {
    "km_program_create takes a kernel folder": "Program(name, kernels=...) takes a kernel folder",
    ", or call km_program_source": ", or give Program its sources",
    " with km_program_buffer": " in Program's buffers",
    "km_session_load starts a new one": "session.load() starts a new one",
    "call km_session_sync": "call session.sync()",
    "give km_session_open the name": "give Session the name",
    "km_session_wait_any needs at least 1 handle, and count is 0": "wait_any needs at least 1 handle",
    "with km_run_set_deadline": "with run.set_deadline()",
    "with km_kernel_set_deadline": "with kernel.set_deadline()",
    "with km_session_set_deadline": "with session.set_deadline()",
    "0 or more, or KM_FOREVER": "0 or more, or None",
    "more than 0, or KM_FOREVER": "more than 0, or math.inf",
    "which km_last_finding lists": "which the exception's findings list",
    "pass what km_tensor_id gives": "pass the tensor itself, or its id",
    "without KM_EXCLUSIVE; add that to the command's flags": "that is not exclusive; submit it with "
                                                             "exclusive=True",
    "give the later one KM_ORDERED": "submit the later one with ordered=True",
    "give the command KM_ORDERED": "submit the command with ordered=True",
    "use km_kernel_from_file": "use session.kernel_file()",
    "call km_kernel_watch first": "make it with session.kernel_file(..., watch=True)",
    ". km_grid_over and km_grid_product need a tensor, and km_grid_blocks a tensor and at least 1 tile": "",
    "declare the struct once, in a header that both sides include, and pass the struct rather than a pointer "
    "to KM_STRUCT": "give the ctypes structure the same fields as the kernel's struct",
    "which is the limit; destroy some": "which is the limit; free some",
    "KM_RESULT_SUM is for the writers of a group; a thread takes KM_RESULT":
        "result='sum' is for the writers of a group; a thread takes result=True",
    "result words: use km_run_results": "result words: use run.results()",
    "registers: use km_run_register": "registers: use graph.register()",
    "use km_graph_repeat or km_stream_loop": "use graph.repeat() or stream.loop()",
    "to go round again, use km_graph_repeat": "to go round again, use graph.repeat()",
    "for edges, use km_graph_create": "for edges, use session.graph()",
    "end it with km_stream_end_loop": "submit after its `with` has ended",
    "km_graph_add adds one": "graph.command() or graph.launch() adds one",
    " with km_graph_edge": " with graph.edge()",
    "km_list_set_word changes": "set_word() changes",
    "or call km_program_thread_source, before the load": "or among its sources",
    "give it a group in km_run_submit_thread": "give it a group in run.submit_thread()",
    "not a program; use km_kernel_open": "not a program",
}

# An operator's refusal begins with its name.
_OPERATOR = re.compile(r"^km_op_(\w+)")
_OPERATORS = {"copy_view": "a copy between tensors", "concatenate": "concat"}


def in_python(message: str) -> str:
    for phrase, spelling in PHRASES.items():
        message = message.replace(phrase, spelling)
    return _OPERATOR.sub(lambda found: _OPERATORS.get(found[1], found[1]), message)
