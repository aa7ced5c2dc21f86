"""The Streamlit app, installed as `dsi_app`: thin pages over `dsi_core`."""
