from core.jobs import handler
from exchange import exports, imports

handler("exchange.import", "Import tasks")(imports.perform)
handler("exchange.export_ale", "Export for ALE")(exports.perform)
handler("exchange.export_harbor", "Export for Harbor", queue="sandbox")(exports.perform)
