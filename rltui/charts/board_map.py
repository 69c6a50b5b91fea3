"""The heatmap on an environment's board, with each state's greedy action and value."""

import numpy as np

from rltui.charts import actions, projection
from rltui.charts.error_policy import ErrorPolicy
from rltui.charts.heatmap_cells import CellRenderer, HeatmapData, HeatmapResult, HeatmapView
from rltui.charts.scales import HysteresisColorScale
from rltui.charts.style import DARK_COLOR, LIGHT_COLOR, ChartStyle
from rltui.core.rendering.canvas import BLANK_CELL, Canvas, CellStyle, TileLayout
from rltui.core.spaces import Array
from rltui.core.tasks.task import BoardLayout
from rltui.utils.formatting import drop_leading_zero, format_number

_STATE_TILE, _WALL_TILE = " ", "█"
_CURSOR_MARKER, _SUBOPTIMAL_MARKER, _AGENT_MARKER = "+", "✗", "◆"
_MARKER_STYLES = {
    _CURSOR_MARKER: CellStyle(DARK_COLOR, LIGHT_COLOR),
    _SUBOPTIMAL_MARKER: CellStyle(LIGHT_COLOR, "#c62828"),
    _AGENT_MARKER: CellStyle("#ff5c57"),
}


def draw_board_map(
    canvas: Canvas,
    data: HeatmapData,
    board: BoardLayout,
    view: HeatmapView,
    style: ChartStyle,
    color_scale: HysteresisColorScale,
    agent_observation: Array | None,
) -> HeatmapResult:
    """Draw `data` on the agent's layer of `board`, or on all layers if `board.side_by_side`.

    See `draw_heatmap` for the other parameters.
    """
    if view.highlighted_entry:
        agent_observation = view.highlighted_entry[0]
    agent_layer, agent_row, agent_column = 0, -1, -1
    if agent_observation is not None:
        agent_layer, agent_row, agent_column = (int(part[0]) for part in board.locate_states(agent_observation[None]))
    layers = range(len(board.layer_names)) if board.side_by_side else range(agent_layer, agent_layer + 1)
    layout = projection.create_board_layout(board, layers)
    policy_projection = data.get_cached(layers, lambda: projection.project_policy(data.policy, data.visits, layout))
    renderer = CellRenderer(policy_projection, data, view, style, color_scale)
    row_count, column_count, columns_per_layer = layout.row_count, layout.column_count, len(board.tiles[0])
    result = HeatmapResult((row_count, column_count), note=" | ".join(board.layer_names[layer] for layer in layers))

    agent_cell = (agent_row, agent_column + columns_per_layer * layers.index(agent_layer))
    cursor = view.cursor and (min(view.cursor[0], row_count - 1), min(view.cursor[1], column_count - 1))
    if not cursor and view.highlighted_entry and 0 <= agent_row < row_count:
        cursor = agent_cell

    # The optimal values list every reachable state, including those that training has not visited.
    observations = (data.optimal_values or data).visits.observations
    cell_indices = layout.get_cell_indices(observations)
    markers = {agent_cell: _AGENT_MARKER}  # Later entries take precedence.
    if isinstance(data.policy, ErrorPolicy):
        for cell_index in cell_indices[data.policy.policy_errors.is_suboptimal].tolist():
            markers[divmod(cell_index, column_count)] = _SUBOPTIMAL_MARKER
    if cursor:
        markers[cursor] = _CURSOR_MARKER
        result.readout = renderer.format_readout(*cursor)
        matches = np.flatnonzero(cell_indices == cursor[0] * column_count + cursor[1])
        if matches.size:
            result.cursor_observation = observations[matches[-1]]

    left, top = (3, 1) if board.row_names else (0, 0)
    layer_width, layer_height = (canvas.width - left) // len(layers), canvas.height - 1 - top
    layer_gap = 1 if len(layers) > 1 else 0
    followed_row, followed_column = cursor or (max(agent_row, 0), max(agent_column, 0))
    followed_tile = (followed_row, followed_column % columns_per_layer)
    base_tiles = TileLayout.fit_grid(layer_width - layer_gap, layer_height, row_count, columns_per_layer, followed_tile)
    for layer_index in range(len(layers)):
        tiles = base_tiles._replace(left=base_tiles.left + left + layer_index * layer_width, top=base_tiles.top + top)
        for row, column in tiles.iter_visible_tiles():
            cell = (row, column + layer_index * columns_per_layer)
            _draw_tile(canvas, tiles, (row, column), cell, board.tiles[row][column], renderer)
            x, y, tile_width, tile_height = tiles.get_tile_bounds(row, column)
            if marker := markers.get(cell):
                canvas.write_text(x + tile_width - 1, y, marker, *_MARKER_STYLES[marker])
            result.cells.update(((x + dx, y + dy), cell) for dx in range(tile_width) for dy in range(tile_height))
        if board.row_names:
            _draw_board_labels(canvas, tiles, board, layer_index)
    renderer.draw_legend(canvas)
    return result


def _draw_tile(
    canvas: Canvas,
    tiles: TileLayout,
    tile: tuple[int, int],
    cell: tuple[int, int],
    tile_character: str,
    renderer: CellRenderer,
) -> None:
    """`tile` is a (row, column) within one layer; `cell` is the same position in the grid of all shown layers."""
    left, top, width, height = tiles.get_tile_bounds(*tile)
    center_x, center_y = tiles.get_tile_center(*tile)
    if tile_character == _STATE_TILE:
        fill_character, cell_style = renderer.render_cell(*cell)
        fill_character = " " if renderer.is_categorical else fill_character
    elif tile_character == _WALL_TILE:
        fill_character, cell_style = _WALL_TILE, CellStyle("faint")
    else:
        fill_character, cell_style = BLANK_CELL
    for y in range(top, top + height):
        canvas.write_text(left, y, fill_character * width, *cell_style)

    if tile_character != _STATE_TILE:
        canvas.write_text(center_x, center_y, tile_character, "faint" if tile_character == _WALL_TILE else "muted")
        return
    greedy_action = renderer.greedy_actions[cell[0]][cell[1]]
    if greedy_action < 0:  # Never visited.
        canvas.write_text(center_x, center_y, "·", "faint")
        return

    value = renderer.values[cell]
    text = _format_tile_value(renderer, value, width, height)
    fits_beside_symbol = height == 1 and len(text) + 2 <= width and np.isfinite(value)
    if not renderer.style.full_color and width >= 3:
        # Shading characters would obscure the action symbol, so its row is shaded in the last column only.
        canvas.write_text(left, center_y, " " * (width - 1))
    symbol_x = left if fits_beside_symbol else center_x
    canvas.write_text(symbol_x, center_y, renderer.symbols[greedy_action], *cell_style._replace(bold=True))
    if fits_beside_symbol:
        canvas.write_text(left + width - 1 - len(text), center_y, text, *cell_style)
    elif height > 1 and len(text) < width and np.isfinite(value):
        canvas.write_text(left + (width - len(text)) // 2, center_y + 1, text, *cell_style)


def _format_tile_value(renderer: CellRenderer, value: float, width: int, height: int) -> str:
    """Format `value`, dropping digits to fit a tile of `width` × `height` cells."""
    if renderer.is_categorical:
        return drop_leading_zero(actions.format_action_output(renderer.policy, value, 2), width - 1)
    text = drop_leading_zero(format_number(value, 3 if width > 5 else 2), width - 1)
    if len(text) >= width:
        text = format_number(value, 3 if abs(value) >= 1000 else 1, max_width=width - 1)
    if height == 1 and len(text) + 2 > width and abs(value) < 1:
        text = drop_leading_zero(format_number(round(value, 1)), 0)
    return text


def _draw_board_labels(canvas: Canvas, tiles: TileLayout, board: BoardLayout, layer_index: int) -> None:
    for column in tiles.columns:
        x, _ = tiles.get_tile_center(0, column)
        canvas.write_text(x, tiles.top - 1, board.column_names[column][0], "muted")
    if layer_index == 0:
        for row in tiles.rows:
            _, y = tiles.get_tile_center(row, 0)
            canvas.write_right_aligned(tiles.left - 1, y, board.row_names[row], "muted")
