"""The AI's calls that wait for the user, and which tools it may run without asking."""

import msgspec
from fastapi import APIRouter, Request

from nekohost.host import Plugin
from nekohost.host.calls.approvals import Approval
from nekohost.host.plugins.preferences import ApprovalSetting
from nekohost.host.plugins.tool_marks import approval_setting, is_dangerous
from nekohost.server.callers import address_of
from nekohost.server.credentials import bearer_in, matches
from nekohost.server.replies import replies
from nekohost.server.web import CurrentHost, Json, NamedPlugin, json_body, read_object, shaped
from nekohost.tools.tool import tools_of
from nekohost.wire.messages import ENTRY, Table
from nekohost.wire.values import from_msgpack

router = APIRouter(tags=["Approvals"])


class ApprovalView(msgspec.Struct):
    id: str
    plugin_id: str
    entry_id: str
    args: Table
    """With secrets hidden."""
    title: str
    caller: str
    """`model`, `mcp`, or `plugin:<id>` if a tool that the AI ran makes the call."""
    dangerous: bool
    pushed_by: list[str]
    """The plugins whose pushes began the turn. Empty if the user began it."""
    expires_at: float


class ApprovalList(msgspec.Struct):
    approvals: list[ApprovalView]


class ApprovalAnswer(msgspec.Struct):
    allow: bool
    always: bool = False


class ToolApproval(msgspec.Struct):
    entry_id: str
    title: str
    dangerous: bool
    setting: ApprovalSetting | None
    """The user's choice for the tool or for its plugin. With none, the defaults apply."""


class ToolApprovals(msgspec.Struct):
    tools: list[ToolApproval]


@router.get("/api/approvals")
@replies(ApprovalList)
async def list_approvals(host: CurrentHost, locale: str | None = None) -> Json:
    waiting = (each for each in host.approvals.waiting.values() if not each.allowed.done())
    return Json(ApprovalList([describe_approval(each, locale) for each in waiting]))


@router.post("/api/approvals/{approval_id}", openapi_extra=json_body(ApprovalAnswer))
@replies(ApprovalList)
async def answer_approval(approval_id: str, host: CurrentHost, request: Request) -> Json:
    """With `always`, the answer stands for the tool's later calls. Replies with the others."""
    answer = shaped(await read_object(request), ApprovalAnswer)
    session = request.app.state.credentials.session
    await host.approvals.answer(
        approval_id,
        allow=answer.allow,
        always=answer.always,
        by="manager" if matches(bearer_in(dict(request.headers.raw)), session) else "http",
        address=address_of(request),
    )
    return await list_approvals(host)


@router.get("/api/plugins/{plugin_id}/tools")
@replies(ToolApprovals)
async def list_tools(plugin: NamedPlugin, host: CurrentHost, locale: str | None = None) -> Json:
    """What the AI is offered. The preferences `approval` and `tool_approvals` change `setting`."""
    tools = [
        ToolApproval(
            tool.entry_id,
            _title(plugin, tool.entry_id, locale),
            is_dangerous(plugin, tool.handler),
            approval_setting(plugin, tool.handler),
        )
        for tool in tools_of([plugin], host.conversation.names.character)
    ]
    return Json(ToolApprovals(tools))


def describe_approval(approval: Approval, locale: str | None) -> ApprovalView:
    run = approval.run
    return ApprovalView(
        id=approval.id,
        plugin_id=run.plugin_id,
        entry_id=run.entry_id,
        args=from_msgpack(run.encoded_args),
        title=_title(approval.plugin, run.entry_id, locale),
        caller=run.caller.label,
        dangerous=approval.is_dangerous,
        pushed_by=sorted(approval.pushers),
        expires_at=approval.expires_at,
    )


def _title(plugin: Plugin, entry_id: str, locale: str | None) -> str:
    handler = plugin.report.handlers.get((ENTRY, entry_id))
    return str(plugin.i18n.resolve(handler.name, locale=locale) if handler else "") or entry_id
