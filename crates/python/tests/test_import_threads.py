"""Imports from several threads and processes at once."""

from gate import gated, kernel


def test_imports_work_in_threads_and_forked_children(server):
    for number in range(8):
        server.put(f"s{number}", kernel(number))
    printed = gated("""
        import concurrent.futures, multiprocessing
        names = [f"s{number}.kernel" for number in range(8)]
        with concurrent.futures.ThreadPoolExecutor(8) as threads:
            print(list(threads.map(outcome, names[:4] * 2)))
        with multiprocessing.get_context("fork").Pool(4) as children:
            print(children.map(outcome, names[4:] * 2, 1))
        print(len(host.search_skills("s1", 1)))
    """)
    assert printed.splitlines() == [str([0, 1, 2, 3] * 2), str([4, 5, 6, 7] * 2), "1"]


def test_threads_import_one_skills_modules_while_it_downloads(server):
    server.put("tides", {**kernel(0), **{f"m{n}.py": f"VALUE = {n}" for n in range(9)}})
    printed = gated("""
        import concurrent.futures
        with concurrent.futures.ThreadPoolExecutor(8) as threads:
            print(list(threads.map(outcome, [f"tides.m{n}" for n in range(8)])))
        importlib.reload(sys.modules["tides"])
        print(outcome("tides.m8"))
    """)
    assert printed.splitlines() == [str(list(range(8))), "8"]
