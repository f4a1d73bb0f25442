#!lua flags=no-writes
-- How many workers are alive. For the operator.

return workers.count_live()
