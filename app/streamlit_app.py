"""The script that Streamlit runs on every rerun."""

from dsi_app.shell import main

main()
