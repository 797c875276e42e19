"""What states emit. Each kind gives likelihood rows, sums its statistics, fits itself and samples."""
