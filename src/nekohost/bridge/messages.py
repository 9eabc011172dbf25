"""Pushes and cards, put in the form in which they travel. N.E.K.O cannot fetch our images."""

from nekohost.bridge.protocol import SentCard, SentPush
from nekohost.host import Host
from nekohost.host.bus.pushes import Push, fill_names
from nekohost.host.services.cards import Card
from nekohost.wire.messages import Table

MAX_UPLOADS_PER_PUSH = 8
"""N.E.K.O's model is given no more."""


def sent_push(push: Push, host: Host, *, has_parts: bool) -> SentPush:
    message, parts, uploads = push.message, list[Table](), 0
    for part in message.parts:
        if jpeg := host.media.at(str(part.get("url"))):
            uploads += 1
            if has_parts and uploads <= MAX_UPLOADS_PER_PUSH:
                parts.append({"type": "image", "uploaded": jpeg})
        elif part.get("type") == "text" and not has_parts:  # A newer N.E.K.O fills in the names.
            text = fill_names(str(part.get("text", "")), host.conversation.names)
            parts.append({"type": "text", "text": text})
        elif part.get("type") != "html_card":  # Its buttons would call the bridge's own entries.
            parts.append(part)
    return SentPush(
        push.plugin_id,
        message.source or push.plugin_id,
        message.priority,
        message.visibility,
        message.ai_behavior,
        parts,
        message.metadata,
        message.target_lanlan,
        message.coalesce_key and f"{push.plugin_id}:{message.coalesce_key}",
    )


def notice(plugin_id: str, text: str) -> SentPush:
    """The host's own word to the character, about a plugin."""
    parts: list[Table] = [{"type": "text", "text": text}]
    return SentPush(plugin_id, "nekohost", 6, [], "respond", parts, {}, None, "")


def sent_card(card: Card, host: Host) -> SentCard:
    media = host.media
    html, css = (
        text.replace(f"{media.origin}/media/", "/media/") for text in (card.html, card.css)
    )
    images = {f"/media/{id}": jpeg for id in media.ids_in(html + css) if (jpeg := media.get(id))}
    return SentCard(
        card.plugin_id,
        card.id,
        card.is_view,
        host.services.cards.get(card.plugin_id, card.id) is None,
        card.title,
        html,
        css,
        card.summary,
        list(card.actions),
        card.actions_revision,
        images,
    )
