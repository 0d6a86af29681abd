<?xml version="1.0" encoding="UTF-8"?>
<tileset version="1.10" name="props" tilewidth="72" tileheight="72" tilecount="18" columns="6">
 <image source="../props.png" width="432" height="216"/>
 <tile id="0"><objectgroup><object id="1" x="13" y="25" width="46" height="42"></object></objectgroup></tile>
 <tile id="1"><objectgroup><object id="1" x="13" y="25" width="46" height="42"></object></objectgroup></tile>
 <tile id="2"><objectgroup><object id="1" x="13" y="25" width="46" height="42"></object></objectgroup></tile>
 <tile id="3"><objectgroup><object id="1" x="13" y="25" width="46" height="42"></object></objectgroup></tile>
 <tile id="4"><objectgroup><object id="1" x="30" y="54" width="12" height="12"><ellipse/></object></objectgroup></tile>
 <tile id="5"><objectgroup><object id="1" x="30" y="54" width="12" height="12"><ellipse/></object></objectgroup></tile>
 <tile id="6"><objectgroup><object id="1" x="30" y="54" width="12" height="12"><ellipse/></object></objectgroup></tile>
 <tile id="7"><objectgroup><object id="1" x="30" y="54" width="12" height="12"><ellipse/></object></objectgroup></tile>
 <tile id="8"><objectgroup><object id="1" x="30" y="54" width="12" height="12"><ellipse/></object></objectgroup></tile>
 <tile id="9"><objectgroup><object id="1" x="30" y="54" width="12" height="12"><ellipse/></object></objectgroup></tile>
 <tile id="10"><objectgroup><object id="1" x="30" y="54" width="12" height="12"><ellipse/></object></objectgroup></tile>
 <tile id="14"><objectgroup><object id="1" x="30" y="54" width="12" height="12"><ellipse/></object></objectgroup></tile>
 <tile id="15"><objectgroup><object id="1" x="30" y="54" width="12" height="12"><ellipse/></object></objectgroup></tile>
 <tile id="11"><objectgroup><object id="1" x="21" y="40" width="30" height="26"><ellipse/></object></objectgroup></tile>
</tileset>
