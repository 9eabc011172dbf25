const output = document.querySelector("output");
const read = (path, init) => fetch(path, init).then((response) => response.json());

document.querySelector("#run").onclick = async () => {
  let run = await read("/runs", {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify({ plugin_id: "showcase", entry_id: "private" }),
  });
  while (run.status !== "succeeded") run = await read(`/runs/${run.run_id}`);
  const { items } = await read(`/runs/${run.run_id}/export`);
  output.textContent = items[0].json.data;
};

document.querySelector("#ask").onclick = () => {
  const payload = { actionId: "bump", args: { amount: 0 } };
  const request = { type: "neko-hosted-surface-request", requestId: "1", method: "call", payload };
  parent.postMessage(request, "*");
};

addEventListener("message", ({ data }) => {
  if (data.type === "neko-hosted-surface-response") output.textContent = data.result.action_id;
});

output.textContent = (await read("../ui-api/locale")).locale;
