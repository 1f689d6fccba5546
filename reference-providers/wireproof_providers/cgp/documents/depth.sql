-- Depth over the bar, in metres, for each hour of the day.
SELECT hour, height - 1.2 AS depth FROM tide_heights ORDER BY hour;
