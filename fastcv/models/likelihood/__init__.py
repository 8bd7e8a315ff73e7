"""What ETS and ARIMA share: fitting by maximum likelihood, and refitting along a series."""
