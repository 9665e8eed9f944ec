"""Jupyter's own conformance tests of the kernel, and what they leave out. kernel_spec.lua runs this."""
import base64
import queue
import unittest

import jupyter_kernel_test
from jupyter_client.session import Session

PICTURE = 'require("cleave.frontend").publisher() { ["image/png"] = "\\0\\255", ["text/plain"] = "x" }'


class CleaveKernel(jupyter_kernel_test.KernelTests):
    kernel_name = "cleave"
    language_name = "lua"
    file_extension = ".lua"
    code_hello_world = 'print "hello, world"'
    code_stderr = 'io.stderr:write "oops";'
    completion_samples = [{"text": 'x = "é"; cleave.percep', "matches": {"perceptron"}}]
    complete_code_samples = ["1", "local x = 1\nprint(x)", "?svm"]
    incomplete_code_samples = ["for i = 1, 2 do", "x = {"]
    invalid_code_samples = ["x = = 1"]
    code_generate_error = "cleave.svm { gama = 1 }"
    code_execute_result = [{"code": "local kept = 6\nkept * 7", "result": "42"}, {"code": "kept", "result": "6"}]
    code_display_data = [{"code": PICTURE, "mime": "image/png"}]
    code_inspect_sample = "cleave.svm"

    def outputs(self, code):
        self.flush_channels()
        reply, messages = self.execute_helper(code, timeout=60)
        self.assertEqual(reply["content"]["status"], "ok", reply["content"])
        return [message["content"] for message in messages]

    def printed(self, code):
        return "".join(output.get("text", "") for output in self.outputs(code))

    def test_text_and_pictures_keep_their_order(self):
        before, picture, after = self.outputs(f'io.write "a"; {PICTURE}; print "b"')
        self.assertEqual((before["text"], after["text"]), ("a", "b\n"))
        self.assertEqual(base64.b64decode(picture["data"]["image/png"]), b"\0\xff")

    def test_a_figure_is_a_picture_when_it_ends_a_cell(self):
        for code in "cleave.plot.lines({ 1, 2 }, { height = 20 })", "cleave.plot.lines({ 1, 2 }, { show = false })":
            (shown,) = self.outputs(code)
            self.assertEqual(base64.b64decode(shown["data"]["image/png"])[:4], b"\x89PNG")

    def test_a_progress_bar_is_replaced_and_then_cleared(self):
        code = """local bar = require("cleave.progress").bar "work"
                  for _, share in ipairs { 0.5, 1 } do repeat until bar:due(); bar:show(share, "on") end
                  bar:close();"""
        shown = self.outputs(code)
        self.assertEqual([output["data"]["text/plain"].count("#") for output in shown], [10, 20, 0])
        self.assertEqual(len({output["transient"]["display_id"] for output in shown}), 1)

    def test_long_output_arrives_whole(self):
        self.assertEqual(self.printed('for _ = 1, 50000 do print "é紫" end'), "é紫\n" * 50000)
        self.assertEqual(self.printed('print "a\\255\\0b"'), "a\ufffd\ufffdb\n")

    def test_a_dataset_is_a_table_whose_text_stays_text(self):
        code = 'cleave.dataset({ { "<script>" } }, { "a&b" }, { features = { "<i>" } })'
        html = self.outputs(code)[-1]["data"]["text/html"]
        for escaped in "<th>&#60;i&#62;</th>", "<td>&#60;script&#62;</td>", "<td>a&#38;b</td>":
            self.assertIn(escaped, html)

    def test_a_sweep_forks_and_its_workers_print(self):
        code = """local function f(p) print "trial"; assert(not require("cleave.frontend").publisher()); return p.x end
                  print(cleave.sweep { objective = f, goal = "max", space = { x = { 1, 2, 3 } }, jobs = 2 }.best.score)"""
        self.assertRegex(self.printed(code), r"^(trial\n){3}3(\.0)?\n$")

    def test_an_interrupt_stops_the_cell_and_those_that_wait(self):
        for endless in "while true do end", "cleave.bp { epochs = 1e9 }:fit(cleave.datasets.digits())":
            self.flush_channels()
            self.kc.execute(f'survivor = 1; print "started"; {endless}')
            self.kc.execute("survivor = 2")
            while self.kc.get_iopub_msg(timeout=60)["msg_type"] != "stream":
                pass
            self.km.interrupt_kernel()
            replies = {r["status"]: r for r in (self.get_non_kernel_info_reply(60)["content"] for _ in range(2))}
            self.assertEqual(set(replies), {"error", "aborted"})
            self.assertIn("interrupted", replies["error"]["evalue"])
            self.assertEqual(self.printed("print(survivor)"), "1\n")

    def test_a_forged_or_repeated_message_is_ignored(self):
        self.printed("runs = 0")
        socket, content = self.kc.shell_channel.socket, {"code": "runs = runs + 1", "silent": False}
        Session(key=b"another key").send(socket, "execute_request", content)
        frames = self.kc.session.serialize(self.kc.session.msg("execute_request", content))
        socket.send_multipart(frames)
        socket.send_multipart(frames)
        self.get_non_kernel_info_reply(60)
        with self.assertRaises(queue.Empty):
            self.kc.get_shell_msg(timeout=0.3)
        self.assertEqual(self.printed("print(runs)"), "1\n")


if __name__ == "__main__":
    unittest.main()
